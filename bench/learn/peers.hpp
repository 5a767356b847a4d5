// Matrix libraries, each on one thread.
#pragma once

#include <cstddef>
#include <functional>

namespace lockstep::bench {

/// out[rows][columns] = left[rows][depth] × right[depth][columns]
struct product_shape {
  std::size_t rows;
  std::size_t columns;
  std::size_t depth;
  bool left_is_transposed = false;  ///< Stored as [depth][rows].
};

using planned_product = std::function<void(const float* left, const float* right, float* out)>;

/// Does beforehand all that a library can do knowing only the shape.
using planner = planned_product (*)(const product_shape& shape);

planned_product plan_with_openblas(const product_shape& shape);
planned_product plan_with_onednn(const product_shape& shape);
planned_product plan_with_libxsmm(const product_shape& shape);

}  // namespace lockstep::bench
