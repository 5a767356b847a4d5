#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <lockstep/learn/detail/line_vector.hpp>
#include <lockstep/learn/mlp.hpp>

#include "learn/layers.hpp"
#include "peers.hpp"

namespace lockstep::bench {

using learn::detail::line_vector;

/// What `mlp_pass` would be with a library's products, for a fixed number of rows. Like `mlp_pass`
/// it transposes the weights once for each `use`, and it has the same tanh.
class library_pass {
 public:
  library_pass(const learn::mlp_shape& shape, std::size_t rows, planner plan);

  void use(std::span<const float> parameters);
  std::span<const float> forward(std::span<const float> inputs);
  void backward(std::span<const float> output_gradients, std::span<float> gradient);

 private:
  struct stage : learn::detail::layer {
    planned_product forward;
    planned_product weight_gradient;
    planned_product input_gradient;
    line_vector results;
    line_vector input_deltas;
    line_vector transposed;
  };

  bool rectified_;
  std::size_t rows_;
  std::vector<stage> stages_;
  const float* parameters_ = nullptr;
  const float* inputs_ = nullptr;
  bool transposed_is_stale_ = true;
};

}  // namespace lockstep::bench
