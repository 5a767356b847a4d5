#pragma once

#include <cstddef>
#include <vector>

#include <lockstep/learn/mlp.hpp>

namespace lockstep::learn::detail {

/// A layer's size, and where its parameters are in the flat array.
struct layer {
  std::size_t inputs;
  std::size_t outputs;
  std::size_t start;

  std::size_t biases() const noexcept { return start + inputs * outputs; }
  std::size_t stop() const noexcept { return biases() + outputs; }
};

/// Throws `error` for a shape that cannot be run.
std::vector<layer> layers_of(const mlp_shape& shape);

}  // namespace lockstep::learn::detail
