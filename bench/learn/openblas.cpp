#include <cblas.h>

#include "peers.hpp"

namespace lockstep::bench {

planned_product plan_with_openblas(const product_shape& shape) {
  openblas_set_num_threads(1);
  const auto m = static_cast<blasint>(shape.rows);
  const auto n = static_cast<blasint>(shape.columns);
  const auto k = static_cast<blasint>(shape.depth);
  const bool turned = shape.left_is_transposed;
  return [=](const float* left, const float* right, float* out) {
    if (m == 1) {
      cblas_sgemv(CblasRowMajor, CblasTrans, k, n, 1, right, n, left, 1, 0, out, 1);
    } else if (n == 1 && !turned) {
      cblas_sgemv(CblasRowMajor, CblasNoTrans, m, k, 1, left, k, right, 1, 0, out, 1);
    } else {
      cblas_sgemm(CblasRowMajor, turned ? CblasTrans : CblasNoTrans, CblasNoTrans, m, n, k, 1, left,
                  turned ? m : k, right, n, 0, out, n);
    }
  };
}

}  // namespace lockstep::bench
