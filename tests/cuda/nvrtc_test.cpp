// The real NVRTC compiles for the mock's GPUs.

#include "fixture.hpp"

namespace lockstep::test {
namespace {

constexpr const char* whole_dialect =
#include "dialect.cl.inc"
    ;

const std::string arithmetic = R"(
extern "C" __global__ void arithmetic(float* x) { x[0] = x[1] * x[2] + x[3] / sqrt(x[4]); })";

}  // namespace

TEST_CASE_METHOD(mock_machine, "the whole portable dialect compiles, to machine code") {
  const rig gpu(0);
  const auto program = gpu.compile(LOCKSTEP_PORTABLE_SOURCE, whole_dialect);
  const CUmod_st& seen = machine.modules.back();
  CHECK(seen.image.starts_with("\177ELF"));
  CHECK(seen.functions.at("spaces").parameter_bytes ==
        std::vector<std::size_t>{8, 8, 8, 8, 8, 1, 2});
}

TEST_CASE_METHOD(mock_machine, "portable arithmetic is neither fused, flushed nor approximate") {
  const rig gpu(0);
  gpu.compile(LOCKSTEP_PORTABLE_SOURCE, arithmetic, "-arch=compute_90");
  CHECK_THAT(machine.modules.back().image, says("mul.rn.f32") && says("add.rn.f32") &&
                                               says("div.rn.f32") && says("sqrt.rn.f32") &&
                                               !says("fma") && !says(".ftz"));
  gpu.compile(LOCKSTEP_NATIVE_SOURCE, arithmetic, "-arch=compute_90");
  CHECK_THAT(machine.modules.back().image, says("fma"));
}

TEST_CASE_METHOD(mock_machine, "a log has the source's own line numbers") {
  const rig gpu(0);
  CHECK_THROWS_WITH(gpu.compile(LOCKSTEP_PORTABLE_SOURCE,
                                "__kernel void k(__global int* a) {\n\n*a = misspelt; }"),
                    says(status(LOCKSTEP_COMPILE_FAILED) + "source(3): error") && says("misspelt"));
  CHECK_THROWS_WITH(gpu.compile(LOCKSTEP_NATIVE_SOURCE, arithmetic, "--no-such-option"),
                    says(status(LOCKSTEP_COMPILE_FAILED)) && says("--no-such-option"));
}

TEST_CASE_METHOD(mock_machine, "options are split at spaces outside quotes") {
  const rig gpu(0);
  CHECK_NOTHROW(gpu.compile(LOCKSTEP_NATIVE_SOURCE, "static_assert(A + B + C == 10);" + arithmetic,
                            " -DA=1  -D B=2\t-DC=\"3 + 4\" "));
}

TEST_CASE_METHOD(mock_machine, "CUDA source can include the toolkit's headers") {
  const rig gpu(0);
  CHECK_NOTHROW(gpu.compile(LOCKSTEP_NATIVE_SOURCE, "#include <cuda_fp16.h>" + arithmetic));
}

TEST_CASE_METHOD(mock_machine,
                 "a GPU that is newer than NVRTC gets PTX, and an older one a reason") {
  const rig gpu(0);
  machine.gpus[0].architecture = 95;
  gpu.compile(LOCKSTEP_NATIVE_SOURCE, arithmetic);
  CHECK_THAT(machine.modules.back().image, says(".version") && says(".target sm_90"));
  machine.gpus[0].architecture = 20;
  CHECK_THROWS_WITH(gpu.compile(LOCKSTEP_NATIVE_SOURCE, arithmetic),
                    says(status(LOCKSTEP_UNSUPPORTED)) && says("sm_20"));
}

}  // namespace lockstep::test
