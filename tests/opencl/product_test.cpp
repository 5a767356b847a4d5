// Both of the product's kernels: the layer makes one of PoCL's devices pass for a GPU.

#include <cmath>
#include <random>
#include <vector>

#include <lockstep/device_matrix.hpp>
#include <lockstep/rank.hpp>
#include <lockstep/runtime.hpp>

#include "device/checks.hpp"
#include "fixture.hpp"

namespace lockstep::test {

TEST_CASE_METHOD(opencl_test, "Products conform, and add their terms in order with fma") {
  const device where(GENERATE(plain_cpu, nvidia_gpu));
  CAPTURE(where.id());
  constexpr std::size_t side = 37;
  constexpr std::size_t depth = 150;
  std::minstd_rand random(1);
  std::vector<float> values(side * depth);
  for (float& each : values) each = static_cast<float>(random()) / 1e9F - 1;
  std::vector<float> due(side * side);
  for (std::size_t at = 0; at < due.size(); ++at) {
    for (std::size_t k = 0; k < depth; ++k) {
      due[at] = std::fma(values[at / side * depth + k], values[at % side * depth + k], due[at]);
    }
  }

  // The first product compiles, which takes more stack than these fibers have.
  std::vector<float> found;
  runtime({.workers = 1})
      .run(2,
           [&](rank& self) {
             if (self.id() != 0) return;
             stream work(where);
             const device_matrix input{filled_with(work, values), side, depth};
             const device_matrix out{{where, due.size()}, side, side};
             work.multiply(input, input.transposed(), out);
             found = contents_of(work, out.items);
           },
           {.stack_size = 64 << 10});
  CHECK((found == due));
  CHECK_NOTHROW(detail::checks::products({where, where}));
}

TEST_CASE_METHOD(opencl_test, "A product of matrices that do not fit is refused") {
  stream work{device(plain_cpu)};
  const device_buffer<float> in(work.where(), 12);
  const device_buffer<float> out(work.where(), 12);
  const auto refusal = [&](const device_matrix& left, const device_matrix& result) {
    return failure_of(device_error::reason::invalid,
                      [&] { work.multiply(left, {in, left.columns, 2}, result); });
  };
  CHECK_THAT(refusal({in, 4, 3}, {out, 4, 3}), says("4 by 3 times 3 by 2 is not 4 by 3"));
  CHECK_THAT(refusal({in, 4, 3, 3, true}, {out, 3, 2}), says("3 by 4 times 3 by 2 is not"));
  CHECK_THAT(refusal({in, 4, 3, 4}, {out, 4, 2}), says("needs 15 items, and its buffer has 12"));
  CHECK_THAT(refusal({in, 4, 3, 2}, {out, 4, 2}), says("stride"));
  CHECK_THAT(refusal({in, SIZE_MAX, 3}, {out, 4, 2}), says("2^31"));
  CHECK_THAT(refusal({in, 1, 3}, {in.slice(5, 2), 1, 2}), says("overlaps"));
  CHECK_THAT(refusal({in, 4, 0}, {out, 4, 2}), says("empty"));
  CHECK_THAT(refusal({{device(nvidia_gpu), 12}, 4, 3}, {out, 4, 2}), says("is on opencl:0"));
  CHECK_NOTHROW(work.multiply({in, 0, 3}, {in, 3, 2}, {out, 0, 2}));
}

}  // namespace lockstep::test
