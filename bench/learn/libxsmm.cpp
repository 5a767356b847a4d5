#include <stdexcept>

#include <libxsmm.h>

#include "peers.hpp"

namespace lockstep::bench {

// It generates code for the exact shape. Its matrices are column-major, so the operands swap.
planned_product plan_with_libxsmm(const product_shape& shape) {
  const auto m = static_cast<libxsmm_blasint>(shape.columns);
  const auto n = static_cast<libxsmm_blasint>(shape.rows);
  const auto k = static_cast<libxsmm_blasint>(shape.depth);
  const libxsmm_blasint left_step = shape.left_is_transposed ? n : k;
  const int flags = shape.left_is_transposed ? LIBXSMM_GEMM_FLAG_TRANS_B : LIBXSMM_GEMM_FLAG_NONE;
  const int prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
  const float one = 1;
  const float zero = 0;
  const libxsmm_smmfunction kernel =
      libxsmm_smmdispatch(m, n, k, &m, &left_step, &m, &one, &zero, &flags, &prefetch);
  if (kernel == nullptr) throw std::runtime_error("LIBXSMM refused a product");
  return [=](const float* left, const float* right, float* out) { kernel(right, left, out); };
}

}  // namespace lockstep::bench
