// Backpropagation. With X a layer's inputs, W its weights and Δ the gradient at its sums:
//
//   forward    Y = activation(X W + b)
//   backward   dW = Xᵀ Δ,   db = 1ᵀ Δ,   and for the layer below, Δ' = (Δ Wᵀ) ∘ slope(X)

#include <algorithm>
#include <limits>
#include <optional>

#include <lockstep/error.hpp>
#include <lockstep/learn/detail/line_vector.hpp>
#include <lockstep/learn/mlp.hpp>

#include "learn/checks.hpp"
#include "learn/kernels/kernels.hpp"
#include "learn/layers.hpp"

namespace lockstep::learn {
namespace {

using detail::finish;
using detail::line_vector;

// A last layer with fewer outputs than this would leave most of a vector idle, so its products are
// turned to run along its inputs.
constexpr std::size_t least_wide_outputs = 8;

}  // namespace

struct alignas(line_pair) mlp_pass::state {
  struct stage : detail::layer {
    bool first = false;
    bool last = false;
    bool narrow = false;
    line_vector results = {};
    line_vector transposed = {};  // Wᵀ, made when first needed after each `use`.
    bool transposed_is_stale = true;
  };

  const detail::kernel_set& kernels = detail::kernels();
  learn::activation activation = activation::tanh;
  std::size_t max_rows = 0;
  std::vector<stage, detail::line_allocator<stage>> stages;
  line_vector deltas;           // What a layer is given on the way back,
  line_vector next_deltas;      // and what it gives to the layer below.
  line_vector narrow_gradient;  // dWᵀ of a narrow layer.

  const float* parameters = nullptr;
  const float* inputs = nullptr;
  std::optional<std::size_t> forwarded_rows;

  const float* transposed_weights(stage& layer) const {
    if (layer.transposed_is_stale) {
      layer.transposed.resize(layer.inputs * layer.outputs);
      kernels.transpose(parameters + layer.start, layer.inputs, layer.outputs,
                        layer.transposed.data());
      layer.transposed_is_stale = false;
    }
    return layer.transposed.data();
  }

  void forward(stage& layer, const float* x, std::size_t rows) const {
    const float* const biases = parameters + layer.biases();
    float* const y = layer.results.data();
    if (layer.narrow) {
      kernels.multiply_narrow({.rows = rows,
                               .columns = layer.outputs,
                               .depth = layer.inputs,
                               .left = x,
                               .right = transposed_weights(layer),
                               .biases = biases,
                               .out = y});
      return;
    }
    const bool rectified = !layer.last && activation == activation::relu;
    kernels.multiply({.rows = rows,
                      .columns = layer.outputs,
                      .depth = layer.inputs,
                      .left = x,
                      .row_step = layer.inputs,
                      .depth_step = 1,
                      .right = parameters + layer.start,
                      .out = y,
                      .biases = biases,
                      .finish = rectified ? finish::relu : finish::nothing});
    // It needs the registers that a tile's sums take, so it has a pass of its own.
    if (!layer.last && activation == activation::tanh) kernels.tanh(y, rows * layer.outputs, y);
  }

  // out = leftᵀ right, for two matrices with the same rows.
  void correlate(const float* left, std::size_t left_width, const float* right,
                 std::size_t right_width, std::size_t rows, float* out) const {
    kernels.multiply({.rows = left_width,
                      .columns = right_width,
                      .depth = rows,
                      .left = left,
                      .row_step = 1,
                      .depth_step = left_width,
                      .right = right,
                      .out = out});
  }

  void write_gradient(const stage& layer, const float* x, const float* delta, std::size_t rows,
                      float* gradient) {
    static constexpr float one = 1;
    kernels.multiply({.rows = 1,
                      .columns = layer.outputs,
                      .depth = rows,
                      .left = &one,
                      .row_step = 0,
                      .depth_step = 0,
                      .right = delta,
                      .out = gradient + layer.biases()});
    float* const weights = gradient + layer.start;
    if (layer.narrow) {
      correlate(delta, layer.outputs, x, layer.inputs, rows, narrow_gradient.data());
      kernels.transpose(narrow_gradient.data(), layer.outputs, layer.inputs, weights);
    } else {
      correlate(x, layer.inputs, delta, layer.outputs, rows, weights);
    }
  }

  const float* delta_below(stage& layer, const float* x, const float* delta, std::size_t rows) {
    const bool rectified = activation == activation::relu;
    kernels.multiply({.rows = rows,
                      .columns = layer.inputs,
                      .depth = layer.outputs,
                      .left = delta,
                      .row_step = layer.outputs,
                      .depth_step = 1,
                      .right = transposed_weights(layer),
                      .out = next_deltas.data(),
                      .finish = rectified ? finish::times_relu_slope : finish::times_tanh_slope,
                      .activations = x});
    deltas.swap(next_deltas);
    return deltas.data();
  }
};

mlp_pass::mlp_pass(const mlp_shape& shape, std::size_t max_rows)
    : state_(std::make_unique<state>()) {
  // Beyond this, a matrix's size could overflow.
  detail::check_within("the rows", max_rows,
                       std::numeric_limits<std::size_t>::max() / mlp_shape::max_width);
  state& self = *state_;
  self.activation = shape.activation;
  self.max_rows = max_rows;
  const std::vector<detail::layer> layers = detail::layers_of(shape);
  for (const detail::layer& layer : layers) {
    state::stage& added = self.stages.emplace_back(state::stage{layer});
    added.first = &layer == &layers.front();
    added.last = &layer == &layers.back();
    added.narrow = added.last && layer.outputs < least_wide_outputs;
    added.results.resize(max_rows * layer.outputs);
    // Left untouched until it is needed, so a pass that only runs forward does not pay for it.
    if (added.narrow || !added.first) added.transposed.reserve(layer.inputs * layer.outputs);
    if (added.narrow) self.narrow_gradient.resize(layer.inputs * layer.outputs);
  }
  if (!shape.hidden.empty()) {
    self.deltas.resize(max_rows * std::ranges::max(shape.hidden));
    self.next_deltas = self.deltas;
  }
}

mlp_pass::mlp_pass(mlp_pass&&) noexcept = default;
mlp_pass& mlp_pass::operator=(mlp_pass&&) noexcept = default;
mlp_pass::~mlp_pass() = default;

void mlp_pass::use(std::span<const float> parameters) {
  state& self = *state_;
  detail::check_size("the parameters", parameters.size(), self.stages.back().stop());
  self.parameters = parameters.data();
  self.forwarded_rows.reset();
  for (state::stage& layer : self.stages) layer.transposed_is_stale = true;
}

std::span<const float> mlp_pass::forward(std::span<const float> inputs) {
  state& self = *state_;
  if (self.parameters == nullptr) throw error("mlp_pass::forward must come after `use`");
  const std::size_t rows = detail::whole_rows("the inputs", inputs.size(), self.stages[0].inputs);
  detail::check_within("the rows", rows, self.max_rows);
  self.inputs = inputs.data();
  self.forwarded_rows = rows;

  const float* x = inputs.data();
  for (state::stage& layer : self.stages) {
    self.forward(layer, x, rows);
    x = layer.results.data();
  }
  return {x, rows * self.stages.back().outputs};
}

void mlp_pass::backward(std::span<const float> output_gradients, std::span<float> gradient,
                        function_ref<void(range)> finished) {
  state& self = *state_;
  if (!self.forwarded_rows)
    throw error("mlp_pass::backward needs a `forward` since the last `use`");
  const std::size_t rows = *self.forwarded_rows;
  detail::check_size("the output gradients", output_gradients.size(),
                     rows * self.stages.back().outputs);
  detail::check_size("the gradients", gradient.size(), self.stages.back().stop());

  const float* delta = output_gradients.data();
  for (std::size_t index = self.stages.size(); index-- > 0;) {
    state::stage& layer = self.stages[index];
    const float* const x = layer.first ? self.inputs : self.stages[index - 1].results.data();
    self.write_gradient(layer, x, delta, rows, gradient.data());
    if (finished) finished({layer.start, layer.stop()});
    if (!layer.first) delta = self.delta_below(layer, x, delta, rows);
  }
}

}  // namespace lockstep::learn
