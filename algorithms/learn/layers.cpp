#include "learn/layers.hpp"

#include <string>

#include <lockstep/error.hpp>

namespace lockstep::learn {

std::size_t mlp_shape::parameters() const noexcept {
  std::size_t count = 0;
  std::size_t below = inputs;
  for (const std::size_t width : hidden) {
    count += (below + 1) * width;
    below = width;
  }
  return count + (below + 1) * outputs;
}

std::vector<detail::layer> detail::layers_of(const mlp_shape& shape) {
  const auto checked = [](std::size_t width) {
    if (width == 0 || width > mlp_shape::max_width) {
      throw error("a perceptron's widths must be from 1 to " +
                  std::to_string(mlp_shape::max_width) + ", not " + std::to_string(width));
    }
    return width;
  };
  std::vector<layer> layers;
  layer below{.inputs = 0, .outputs = checked(shape.inputs), .start = 0};
  for (std::size_t i = 0; i <= shape.hidden.size(); ++i) {
    const std::size_t width = checked(i < shape.hidden.size() ? shape.hidden[i] : shape.outputs);
    below = layers.emplace_back(layer{below.outputs, width, i == 0 ? 0 : below.stop()});
  }
  return layers;
}

}  // namespace lockstep::learn
