// Programs, images and launches, where OpenCL has more to get wrong than the ABI knows of.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <random>
#include <span>
#include <string>
#include <vector>

#include <dlfcn.h>
#include <unistd.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <lockstep/lockstep.hpp>

#include "fixture.hpp"

using namespace lockstep;
using namespace lockstep::test;
using reason = device_error::reason;

namespace {

constexpr const char* signatures_source = R"(
  typedef struct { int first, second, third; } triple;
  typedef ulong amount;
  __kernel void total(__global ulong* out, int plain, amount named, triple several) {
    *out = plain + named + several.third;
  }
  __kernel __attribute__((reqd_work_group_size(4, 2, 1))) void shaped(void) {}
  __kernel void with_scratch(__local int* scratch) {}
  __kernel void with_image(__read_only image2d_t picture) {}
  __kernel void with_sampler(sampler_t how) {})";

// The program must not link the loader, or it could not be run without one.
#define LOADED(name) reinterpret_cast<decltype(&(name))>(dlsym(loader, #name))

std::vector<std::byte> binary_of(const char* source) {
  void* const loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_NOLOAD);
  REQUIRE(loader != nullptr);
  cl_context context =
      LOADED(clCreateContextFromType)(nullptr, CL_DEVICE_TYPE_DEFAULT, nullptr, nullptr, nullptr);
  cl_program built = LOADED(clCreateProgramWithSource)(context, 1, &source, nullptr, nullptr);
  REQUIRE(LOADED(clBuildProgram)(built, 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS);

  std::size_t bytes = 0;
  LOADED(clGetProgramInfo)(built, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, nullptr);
  std::vector<std::byte> image(bytes);
  std::byte* start = image.data();
  LOADED(clGetProgramInfo)
  (built, CL_PROGRAM_BINARIES, sizeof start, static_cast<void*>(&start), nullptr);
  LOADED(clReleaseProgram)(built);
  LOADED(clReleaseContext)(context);
  return image;
}

long bytes_on_standard_error(const std::function<void()>& action) {
  std::FILE* const capture = std::tmpfile();
  REQUIRE(capture != nullptr);
  const int original = dup(STDERR_FILENO);
  dup2(fileno(capture), STDERR_FILENO);
  action();
  dup2(original, STDERR_FILENO);
  close(original);
  const long bytes = lseek(fileno(capture), 0, SEEK_END);
  std::fclose(capture);
  return bytes;
}

}  // namespace

TEST_CASE_METHOD(opencl_test, "A compiler's complaints go into the error and nowhere else") {
  const device cpu(plain_cpu);
  std::string log;
  CHECK(bytes_on_standard_error([&] {
          log = failure_of(reason::compile_failed,
                           [&] { cpu.compile_portable("__kernel void f(void) {\n  oops;\n}"); });
        }) == 0);
  CHECK_THAT(log, says("source:2:3") && says("oops"));
  CHECK_THAT(failure_of(reason::compile_failed, [&] { cpu.compile("", "-no-such-flag"); }),
             says("-no-such-flag"));
}

TEST_CASE_METHOD(opencl_test, "Launches are checked against the kernel's signature") {
  stream work{device(plain_cpu)};
  const program code = work.where().compile(signatures_source);
  const kernel total = code.kernel("total");
  const device_buffer<std::uint64_t> out(work.where(), 1);
  const std::uint64_t ten = 10;
  const std::array several{0, 0, 100};
  const auto refusal = [&](const kernel& which, const grid& size, const auto&... arguments) {
    return failure_of(reason::invalid, [&] { work.launch(which, size, arguments...); });
  };

  CHECK_THAT(refusal(total, {}, out, 1), says("takes 4 arguments, not 2"));
  CHECK_THAT(refusal(total, {}, ten, 1, ten, several), says("(ulong* out)") && says("a buffer"));
  CHECK_THAT(refusal(total, {}, out, 1, out, several), says("(amount named)") && says("a value"));
  CHECK_THAT(refusal(total, {}, out, ten, ten, several), says("(int plain)") && says("8 bytes"));
  CHECK_THAT(refusal(total, {}, out, 1, 10, several), says("(amount named)") && says("4 bytes"));
  CHECK_THAT(refusal(total, {}, out, 1, ten, ten), says("(triple several)") && says("8 bytes"));
  CHECK_THAT(refusal(code.kernel("shaped"), {.threads = {8, 1, 1}}), says("4 x 2 x 1"));

  work.launch(total, {}, out, 1, ten, several);
  CHECK(contents_of(work, out)[0] == 111);

  const auto lookup = [&](reason why, const char* name) {
    return failure_of(why, [&] { code.kernel(name); });
  };
  CHECK_THAT(lookup(reason::invalid, "totl"), says("total, shaped, with_scratch"));
  CHECK_THAT(lookup(reason::unsupported, "with_scratch"), says("__local"));
  CHECK_THAT(lookup(reason::unsupported, "with_image"), says("picture"));
  CHECK_THAT(lookup(reason::unsupported, "with_sampler"), says("sampler_t"));
}

TEST_CASE_METHOD(opencl_test, "A program binary is loaded, and anything else refused") {
  stream work{device(plain_cpu)};
  const auto image = binary_of("__kernel void set(__global int* out, int to) { *out = to; }");
  const kernel set = work.where().load(image).kernel("set");
  const device_buffer<int> out(work.where(), 1);
  work.launch(set, {}, out, 42);
  CHECK(contents_of(work, out)[0] == 42);
  CHECK_THAT(failure_of(reason::invalid, [&] { work.launch(set, {}, std::uint64_t{1}, 42); }),
             says("takes a buffer"));

  const auto refusal = [&](std::span<const std::byte> other) {
    return failure_of(reason::invalid, [&] { work.where().load(other); });
  };
  CHECK_THAT(refusal(std::span(image).subspan(1)), says("not a program binary"));
  CHECK_THAT(refusal(std::as_bytes(std::span("x"))), says("not a program binary"));
  for (const std::size_t kept : {std::size_t{30}, image.size() / 2, image.size() - 1}) {
    CHECK_THAT(refusal(std::span(image).first(kept)), says("cut short"));
  }
}

// A long reduction has a kernel of its own, and the conformance suite checks the short ones.
TEMPLATE_TEST_CASE("A long reduction gives what its pieces do", "", float, float16, bfloat16) {
  const opencl_test tidy_up;
  constexpr std::size_t piece = 10'003;
  constexpr std::size_t items = 10 * piece;
  stream work{device(plain_cpu)};
  std::minstd_rand random(2);
  std::normal_distribution<float> normal;
  std::vector<device_buffer<TestType>> inputs;
  for (int input = 0; input < 3; ++input) {
    std::vector<TestType> values(items + 1);
    for (TestType& each : values) each = TestType(normal(random));
    inputs.push_back(filled_with(work, values).slice(1, items));
  }
  const auto at_once = device_buffer<TestType>(work.where(), items + 1).slice(1, items);
  const device_buffer<TestType> in_pieces(work.where(), items);

  work.reduce(inputs, at_once, mean);
  for (std::size_t start = 0; start < items; start += piece) {
    std::vector<device_buffer<TestType>> parts;
    for (const auto& input : inputs) parts.push_back(input.slice(start, piece));
    work.reduce(parts, in_pieces.slice(start, piece), mean);
  }
  const auto first = contents_of(work, at_once);
  const auto second = contents_of(work, in_pieces);
  CHECK(std::ranges::equal(std::as_bytes(std::span(first)), std::as_bytes(std::span(second))));
}

TEST_CASE_METHOD(opencl_test, "Streams may run one kernel at different sizes") {
  constexpr const char* source = R"(
    __kernel void churn(__global uint* out, uint rounds) {
      uint state = 1;
      for (uint i = 0; i < rounds; ++i) state = state * state + i;
      out[get_global_id(0)] = state | 1;
    })";
  struct lane {
    stream work;
    kernel churn = work.where().compile(source).kernel("churn");
    device_buffer<std::uint32_t> out = filled_with(work, std::vector<std::uint32_t>(16));
  };
  lane first{stream(device(plain_cpu))};
  lane second{stream(device(plain_cpu))};
  lane third{stream(device(amd_accelerator))};

  // PoCL loses count when two launches outlast the start of one that is wider than any so far.
  for (std::size_t width = 2; width < 8; ++width) {
    first.work.launch(first.churn, {}, first.out, 10'000'000U);
    second.work.launch(second.churn, {}, second.out, 10'000'000U);
    third.work.launch(third.churn, grid::covering(width, 1), third.out, 1000U);
    CHECK(contents_of(third.work, third.out)[width - 1] != 0);
    CHECK(contents_of(first.work, first.out)[0] != 0);
    CHECK(contents_of(second.work, second.out)[0] != 0);
  }
}
