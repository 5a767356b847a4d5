#include <algorithm>
#include <cmath>

#include <lockstep/learn/mlp.hpp>

#include "learn/checks.hpp"
#include "learn/layers.hpp"

namespace lockstep::learn {

struct mlp_pass::state {
  std::vector<detail::layer> layers;
  activation kind = activation::tanh;
  std::size_t most_rows = 0;
  std::vector<std::vector<float>> outputs;
  std::vector<std::vector<float>> deltas;
  const float* parameters = nullptr;
  const float* inputs = nullptr;
  std::size_t rows = 0;
};

mlp_pass::mlp_pass(const mlp_shape& shape, std::size_t most_rows)
    : state_(std::make_unique<state>()) {
  state_->layers = detail::layers_of(shape);
  state_->kind = shape.activation;
  state_->most_rows = most_rows;
  for (const auto& layer : state_->layers) state_->outputs.emplace_back(most_rows * layer.outputs);
  state_->deltas = state_->outputs;
}

mlp_pass::mlp_pass(mlp_pass&&) noexcept = default;
mlp_pass& mlp_pass::operator=(mlp_pass&&) noexcept = default;
mlp_pass::~mlp_pass() = default;

void mlp_pass::use(std::span<const float> parameters) {
  detail::check_size("the parameters", parameters.size(), state_->layers.back().stop());
  state_->parameters = parameters.data();
}

std::span<const float> mlp_pass::forward(std::span<const float> inputs) {
  state& s = *state_;
  if (s.parameters == nullptr) throw error("mlp_pass::forward needs parameters: call use first");
  const std::size_t rows = detail::whole_rows("the inputs", inputs.size(), s.layers[0].inputs);
  if (rows > s.most_rows) detail::wrong_size("the rows", rows, "at most ", s.most_rows);
  s.rows = rows;
  const float* below = s.inputs = inputs.data();
  for (std::size_t l = 0; l < s.layers.size(); ++l) {
    const detail::layer layer = s.layers[l];
    for (std::size_t row = 0; row < rows; ++row) {
      float* const out = s.outputs[l].data() + row * layer.outputs;
      std::copy_n(s.parameters + layer.biases(), layer.outputs, out);
      for (std::size_t i = 0; i < layer.inputs; ++i) {
        const float x = below[row * layer.inputs + i];
        const float* const weights = s.parameters + layer.start + i * layer.outputs;
        for (std::size_t o = 0; o < layer.outputs; ++o) out[o] += x * weights[o];
      }
      if (l + 1 == s.layers.size()) continue;
      for (float& y : std::span(out, layer.outputs)) {
        y = s.kind == activation::tanh ? std::tanh(y) : std::max(y, 0.0F);
      }
    }
    below = s.outputs[l].data();
  }
  return {below, rows * s.layers.back().outputs};
}

void mlp_pass::backward(std::span<const float> output_gradients, std::span<float> gradient) {
  state& s = *state_;
  detail::check_size("the output gradients", output_gradients.size(),
                     s.rows * s.layers.back().outputs);
  detail::check_size("the gradients", gradient.size(), s.layers.back().stop());
  std::ranges::fill(gradient, 0.0F);
  std::ranges::copy(output_gradients, s.deltas.back().begin());
  for (std::size_t l = s.layers.size(); l-- > 0;) {
    const detail::layer layer = s.layers[l];
    const float* const below = l == 0 ? s.inputs : s.outputs[l - 1].data();
    for (std::size_t row = 0; row < s.rows; ++row) {
      const float* const delta = s.deltas[l].data() + row * layer.outputs;
      for (std::size_t o = 0; o < layer.outputs; ++o) gradient[layer.biases() + o] += delta[o];
      for (std::size_t i = 0; i < layer.inputs; ++i) {
        const float x = below[row * layer.inputs + i];
        const std::size_t at = layer.start + i * layer.outputs;
        for (std::size_t o = 0; o < layer.outputs; ++o) gradient[at + o] += x * delta[o];
        if (l == 0) continue;
        float sum = 0;
        for (std::size_t o = 0; o < layer.outputs; ++o) sum += s.parameters[at + o] * delta[o];
        const float slope = s.kind == activation::tanh ? 1 - x * x : x <= 0 ? 0 : 1;
        s.deltas[l - 1][row * layer.inputs + i] = sum * slope;
      }
    }
  }
}

}  // namespace lockstep::learn
