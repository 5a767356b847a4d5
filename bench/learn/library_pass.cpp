#include "library_pass.hpp"

#include <algorithm>
#include <array>

#include "learn/kernels/kernels.hpp"

namespace lockstep::bench {
namespace {

void add_biases(float* __restrict y, const float* __restrict biases, std::size_t rows,
                std::size_t width, bool rectify) {
  for (std::size_t row = 0; row < rows; ++row, y += width) {
    for (std::size_t i = 0; i < width; ++i) {
      const float sum = y[i] + biases[i];
      y[i] = rectify && sum < 0 ? 0 : sum;
    }
  }
}

// In blocks of columns whose sums stay in registers.
template <std::size_t Block = 64>
void sum_columns(const float* x, std::size_t rows, std::size_t width, float* out,
                 std::size_t column = 0) {
  for (; column + Block <= width; column += Block) {
    std::array<float, Block> sums{};
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t i = 0; i < Block; ++i) sums[i] += x[row * width + column + i];
    }
    std::ranges::copy(sums, out + column);
  }
  if constexpr (Block > 1) sum_columns<Block / 2>(x, rows, width, out, column);
}

void apply_slopes(float* __restrict delta, const float* __restrict y, std::size_t count,
                  bool rectified) {
  if (rectified) {
    for (std::size_t i = 0; i < count; ++i) delta[i] *= y[i] > 0 ? 1.0F : 0.0F;
  } else {
    for (std::size_t i = 0; i < count; ++i) delta[i] *= 1 - y[i] * y[i];
  }
}

}  // namespace

library_pass::library_pass(const learn::mlp_shape& shape, std::size_t rows, planner plan)
    : rectified_(shape.activation == learn::activation::relu), rows_(rows) {
  for (const auto& layer : learn::detail::layers_of(shape)) {
    // One output's gradient is laid out like its transpose, which fills the vectors.
    const product_shape weight_gradient =
        layer.outputs == 1 ? product_shape{1, layer.inputs, rows}
                           : product_shape{layer.inputs, layer.outputs, rows, true};
    stages_.push_back({layer, plan({rows, layer.outputs, layer.inputs}), plan(weight_gradient),
                       plan({rows, layer.inputs, layer.outputs}), line_vector(rows * layer.outputs),
                       line_vector(rows * layer.inputs),
                       line_vector(layer.inputs * layer.outputs)});
  }
}

void library_pass::use(std::span<const float> parameters) {
  parameters_ = parameters.data();
  transposed_is_stale_ = true;
}

std::span<const float> library_pass::forward(std::span<const float> inputs) {
  const float* x = inputs_ = inputs.data();
  for (stage& layer : stages_) {
    const bool hidden = &layer != &stages_.back();
    float* const y = layer.results.data();
    layer.forward(x, parameters_ + layer.start, y);
    add_biases(y, parameters_ + layer.biases(), rows_, layer.outputs, hidden && rectified_);
    if (hidden && !rectified_) learn::detail::kernels().tanh(y, layer.results.size(), y);
    x = y;
  }
  return stages_.back().results;
}

void library_pass::backward(std::span<const float> output_gradients, std::span<float> gradient) {
  const float* delta = output_gradients.data();
  for (std::size_t index = stages_.size(); index-- > 0;) {
    stage& layer = stages_[index];
    const float* const x = index == 0 ? inputs_ : stages_[index - 1].results.data();
    sum_columns(delta, rows_, layer.outputs, &gradient[layer.biases()]);
    if (layer.outputs == 1) {
      layer.weight_gradient(delta, x, &gradient[layer.start]);
    } else {
      layer.weight_gradient(x, delta, &gradient[layer.start]);
    }
    if (index == 0) break;

    if (transposed_is_stale_) {
      learn::detail::kernels().transpose(parameters_ + layer.start, layer.inputs, layer.outputs,
                                         layer.transposed.data());
    }
    layer.input_gradient(delta, layer.transposed.data(), layer.input_deltas.data());
    apply_slopes(layer.input_deltas.data(), x, layer.input_deltas.size(), rectified_);
    delta = layer.input_deltas.data();
  }
  transposed_is_stale_ = false;
}

}  // namespace lockstep::bench
