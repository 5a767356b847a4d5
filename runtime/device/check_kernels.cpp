// The conformance suite's checks of compiling and launching.

#include "device/check_kernels.hpp"

#include <bit>
#include <cstdint>
#include <future>

#include "device/checks.hpp"

namespace lockstep::detail::checks {
namespace {

program compiled_on(const device& where) {
  if (where.info().language.empty()) throw does_not_apply("the device has no compiler");
  return where.compile_portable(kernel_source, kernel_options);
}

}  // namespace

void kernel_grids(const subjects& devices) {
  constexpr grid size{{5, 2, 3}, {4, 3, 2}};
  std::vector<std::uint32_t> due(720);
  const auto opposite = [&](std::uint32_t at, std::size_t axis) {
    const std::uint32_t side = size.threads[axis];
    return at / side * side + side - 1 - at % side;
  };
  for (std::uint32_t place = 0; place < due.size(); ++place) {
    due[place] =
        (opposite(place / 120, 2) * 6 + opposite(place / 20 % 6, 1)) * 20 + opposite(place % 20, 0);
  }
  const device_buffer<std::uint32_t> out(devices.main, due.size());
  stream work(devices.main);
  work.launch(compiled_on(devices.main).kernel("mirror"), size, out);
  expect_items(downloaded(work, out), due, "a launch in three dimensions");
}

void kernel_arguments(const subjects& devices) {
  const device_buffer<std::uint64_t> out(devices.main, 6);
  stream work(devices.main);
  work.launch(compiled_on(devices.main).kernel("echo"), {}, std::uint8_t{200}, out,
              std::uint64_t{1} << 40, device_buffer<std::uint32_t>(devices.main, 0), 1.5F,
              std::int16_t{-1});
  expect_items(downloaded(work, out),
               {200, std::uint64_t{1} << 40, 1, std::bit_cast<std::uint32_t>(1.5F), UINT64_MAX, 42},
               "a launch with arguments of each kind");
}

// Fused, the first would leave 2^-26. With subnormals flushed, the second would leave nothing.
void kernel_arithmetic(const subjects& devices) {
  constexpr float near_one = 1 + 0x1p-13F;
  const auto values = uploaded<float>(
      devices.main, {near_one, near_one, -(1 + 0x1p-12F), 0x1p-140F, 0.5F, 0x1p-149F});
  stream work(devices.main);
  work.launch(compiled_on(devices.main).kernel("multiply_add"), grid::covering(2, 1), values);
  const std::vector<float> found = downloaded(work, values);
  expect(found[0] == 0, "a multiplication was fused with an addition");
  expect(std::bit_cast<std::uint32_t>(found[3]) == 257, "subnormals were not kept");
}

void launches_from_threads(const subjects& devices) {
  const kernel add = compiled_on(devices.main).kernel("add");
  const auto count_by = [&](std::uint32_t amount) {
    constexpr std::uint32_t launches = 50;
    const auto total = uploaded(devices.main, std::vector<std::uint32_t>(1));
    stream work(devices.main);
    for (std::uint32_t done = 0; done < launches; ++done) work.launch(add, {}, total, amount);
    expect_items(downloaded(work, total), {launches * amount}, "launches from four threads");
  };
  std::vector<std::future<void>> threads;
  for (const std::uint32_t amount : {1U, 3U, 5U, 7U}) {
    threads.push_back(std::async(std::launch::async, count_by, amount));
  }
  for (std::future<void>& each : threads) each.get();
}

void bad_programs(const subjects& devices) {
  using enum device_error::reason;
  expect_failure(invalid, "loading a text as an image",
                 [&] { devices.main.load(std::as_bytes(std::span("no image"))); });
  if (devices.main.info().language.empty()) return;

  const std::string log = expect_failure(compile_failed, "compiling a mistake", [&] {
    devices.main.compile_portable("__kernel void broken(__global int* a) { a[0] = misspelt; }");
  });
  expect(log.find("misspelt") != std::string::npos, "the compiler's log is missing: " + log);
  expect_failure(invalid, "asking for a kernel that is not there",
                 [&] { compiled_on(devices.main).kernel("absent"); });
}

}  // namespace lockstep::detail::checks
