#include <stdexcept>

#include <dnnl.h>
#include <omp.h>

#include "peers.hpp"

namespace lockstep::bench {

planned_product plan_with_onednn(const product_shape& shape) {
  omp_set_num_threads(1);
  const auto m = static_cast<dnnl_dim_t>(shape.rows);
  const auto n = static_cast<dnnl_dim_t>(shape.columns);
  const auto k = static_cast<dnnl_dim_t>(shape.depth);
  const bool turned = shape.left_is_transposed;
  return [=](const float* left, const float* right, float* out) {
    if (dnnl_sgemm(turned ? 'T' : 'N', 'N', m, n, k, 1, left, turned ? m : k, right, n, 0, out,
                   n) != dnnl_success) {
      throw std::runtime_error("oneDNN refused a product");
    }
  };
}

}  // namespace lockstep::bench
