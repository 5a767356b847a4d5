// Who computes a product, and how failures end. The conformance suite checks the results.

#include "fixture.hpp"

namespace lockstep::test {
namespace {

/// 70 by 5 times 5 by 33.
void multiply_on(const rig& gpu, lockstep_stream* queue) {
  const lockstep_address left = at(gpu.memory);
  const lockstep_address right = at(gpu.memory, 4000);
  const lockstep_address output = at(gpu.memory, 8000);
  const lockstep_product call{sizeof call, &left, &right, &output, 70, 33, 5, 5, 33, 33, 0, 0};
  ok(cuda().multiply(queue, &call));
}

}  // namespace

#ifdef LOCKSTEP_MOCK_CUBLAS

TEST_CASE_METHOD(mock_machine, "each stream keeps a cuBLAS handle of its own") {
  const rig gpu(1);
  const auto other = make(cuda().destroy_stream, cuda().create_stream, gpu.device.get());
  const std::size_t objects = machine.alive.size();
  for (auto* queue : {gpu.stream.get(), other.get(), gpu.stream.get()}) multiply_on(gpu, queue);
  CHECK(machine.products == std::vector{gpu.seen, &machine.streams.back(), gpu.seen});
  CHECK(machine.alive.size() == objects + 2);
  CHECK(machine.launches.empty());
}

TEST_CASE_METHOD(mock_machine, "any call to cuBLAS may fail, and the next product works") {
  const rig gpu(0);
  const int call = GENERATE(0, 1, 2);
  machine.cublas_calls_until_failure = call;
  CHECK_THROWS_WITH(multiply_on(gpu, gpu.stream.get()),
                    says(status(call == 0 ? LOCKSTEP_OUT_OF_MEMORY : LOCKSTEP_FAILED)) &&
                        says("cuBLAS") && says("a mock failure"));
  multiply_on(gpu, gpu.stream.get());
  CHECK(machine.products == std::vector{gpu.seen});
}

#endif

TEST_CASE_METHOD(mock_machine, "without cuBLAS, NVRTC compiles the tiled kernel once",
                 "[.no-cublas]") {
  const rig gpu(0);
  multiply_on(gpu, gpu.stream.get());
  multiply_on(gpu, gpu.stream.get());
  CHECK(machine.modules.size() == 1);
  REQUIRE(machine.launches.size() == 2);
  CHECK(machine.launches[0].kernel == "multiply");
  CHECK(machine.launches[0].groups == std::array{3U * 2U, 1U, 1U});
  CHECK(machine.launches[0].arguments.back() == bytes_of(gpu.base));
}

TEST_CASE_METHOD(mock_machine, "a cuBLAS that was named and is missing is an error",
                 "[.no-extras]") {
  const rig gpu(0);
  CHECK_THROWS_WITH(multiply_on(gpu, gpu.stream.get()),
                    says(status(LOCKSTEP_UNAVAILABLE) + "cuBLAS cannot be loaded"));
}

}  // namespace lockstep::test
