// What the plug-in makes of other vendors' devices, of failing drivers, and of missing ones.

#include <bit>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <lockstep/lockstep.hpp>

#include "fixture.hpp"

using namespace lockstep;
using namespace lockstep::test;
using reason = device_error::reason;

namespace {

constexpr const char* counting_source = "__kernel void count(__global int* n) { ++*n; }";

std::string reason_for_no_devices() {
  return failure_of(reason::unavailable, [] { const device any("opencl"); });
}

}  // namespace

TEST_CASE("A loader that cannot be loaded is explained", "[.no_loader]") {
  CHECK_THAT(reason_for_no_devices(), says("libOpenCL.so.1") && says("install an OpenCL loader"));
}

TEST_CASE("A loader without drivers is explained", "[.no_platform]") {
  CHECK_THAT(reason_for_no_devices(), says("no OpenCL platform") && says("pocl-opencl-icd"));
}

TEST_CASE("A driver without devices is named", "[.no_device]") {
  CHECK_THAT(reason_for_no_devices(), says("no device") && says("Portable Computing Language"));
}

TEST_CASE_METHOD(opencl_test, "GPUs come first, with each vendor's PCI address") {
  CHECK(device(nvidia_gpu).info().pci_address == "0001:3b:04.5");
  CHECK(device(gpu_without_double).info().pci_address == "0010:af:1f.7");
  CHECK(device(amd_accelerator).info().pci_address == "0000:c1:02.1");
  CHECK(device(plain_cpu).info().pci_address.empty());
  CHECK(device(nvidia_gpu).info().has_double);
  CHECK_FALSE(device(gpu_without_double).info().has_double);
}

TEST_CASE_METHOD(opencl_test, "A lack of memory shows at the allocation") {
  const device gpu(nvidia_gpu);
  const auto allocate = [&](std::size_t mib) { return device_buffer<char>(gpu, mib << 20); };
  CHECK_THAT(failure_of(reason::out_of_memory, [&] { allocate(49); }), says("largest allocation"));
  {
    const auto held = allocate(40);
    CHECK(disguise().live_objects > 0);
    CHECK_THAT(failure_of(reason::out_of_memory, [&] { allocate(25); }),
               says("41943040 of 67108864 are in use"));
  }
  disguise().is_full = true;
  CHECK_THAT(failure_of(reason::out_of_memory, [&] { allocate(40); }), says("41943040 bytes"));
  disguise().is_full = false;

  const auto most = allocate(48);
  CHECK_NOTHROW(allocate(16));
}

TEST_CASE_METHOD(opencl_test, "A command that fails in the queue is reported once, by the wait") {
  const int later_commands = GENERATE(0, 300);
  stream work{device(plain_cpu)};
  const kernel count = work.where().compile(counting_source).kernel("count");
  const auto counter = filled_with<int>(work, {0});

  disguise().fails_next_kernel = true;
  for (int i = 0; i <= later_commands; ++i) work.launch(count, {}, counter);
  CHECK_THAT(failure_of(reason::failed, [&] { work.wait(); }),
             says("run a kernel") && says("CL_OUT_OF_RESOURCES"));

  work.launch(count, {}, counter);
  CHECK(contents_of(work, counter)[0] == later_commands + 2);
}

TEST_CASE_METHOD(opencl_test, "A device that stops answering is lost until it is opened again") {
  {
    const device gpu(nvidia_gpu);
    const kernel count = gpu.compile(counting_source).kernel("count");
    const device_buffer<int> counter(gpu, 1);
    const pinned_buffer<int> zero(gpu, 1);
    zero[0] = 0;

    runtime rt({.workers = 2});
    superstep step(rt);
    step.on_device("doomed", gpu, [&](stream& work) {
      work.copy(zero, counter);
      work.launch(count, {}, counter);
      disguise().is_lost = true;
    });
    CHECK_THAT(failure_of(reason::lost, [&] { step.run(); }), says(nvidia_gpu) && says("doomed"));

    disguise().is_lost = false;
    CHECK_THAT(failure_of(reason::lost, [&] { const device_buffer<int> more(gpu, 1); }),
               says("CL_INVALID_COMMAND_QUEUE"));
  }
  stream work{device(nvidia_gpu)};
  CHECK(contents_of(work, filled_with<int>(work, {7}))[0] == 7);
}

TEST_CASE_METHOD(opencl_test, "A mean has the CPU's bits, or is refused") {
  std::minstd_rand random(1);
  std::vector<float> values(10'000);
  for (float& each : values) each = std::bit_cast<float>(std::uint32_t(random() % 0x7f000000));

  const auto third_on = [&](const char* id) {
    stream work{device(id)};
    const auto first = filled_with(work, values);
    const auto zeros = filled_with(work, std::vector<float>(values.size()));
    work.reduce({first, zeros, zeros}, first, mean);
    return contents_of(work, first);
  };
  std::vector<float> thirds = values;
  for (float& each : thirds) each /= 3;

  CHECK((third_on(nvidia_gpu) == thirds));
  CHECK_THAT(failure_of(reason::unsupported, [&] { third_on(gpu_without_double); }),
             says("division"));
  CHECK_THAT(failure_of(reason::unsupported, [&] { third_on(amd_accelerator); }),
             says("subnormals"));
  CHECK_NOTHROW(device(amd_accelerator).compile(counting_source));
}
