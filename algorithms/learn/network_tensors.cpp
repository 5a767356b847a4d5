#include <lockstep/learn/detail/network_tensors.hpp>

namespace lockstep::learn::detail {
namespace {

/// As in PyTorch's nn.Sequential, where the activations take the odd numbers.
std::string layer_name(const std::string& network, std::size_t layer, const char* part) {
  return network + "." + std::to_string(2 * layer) + "." + part;
}

/// Calls `visit(layer, inputs, outputs)`.
template <class Visit>
void visit_layers(const mlp_shape& shape, Visit visit) {
  const std::size_t last = shape.hidden.size();
  for (std::size_t layer = 0; layer <= last; ++layer) {
    visit(layer, layer == 0 ? shape.inputs : shape.hidden[layer - 1],
          layer == last ? shape.outputs : shape.hidden[layer]);
  }
}

std::vector<float> transposed(std::span<const float> matrix, std::size_t columns) {
  std::vector<float> result;
  result.reserve(matrix.size());
  for (std::size_t column = 0; result.size() < matrix.size(); ++column) {
    for (std::size_t i = column; i < matrix.size(); i += columns) result.push_back(matrix[i]);
  }
  return result;
}

}  // namespace

void add_network(safetensors_writer& file, const std::string& name, const mlp_shape& shape,
                 std::span<const float> parameters) {
  std::span<const float> rest = parameters;
  visit_layers(shape, [&](std::size_t layer, std::size_t inputs, std::size_t outputs) {
    file.add<float>(layer_name(name, layer, "weight"), {outputs, inputs},
                    transposed(rest.first(inputs * outputs), outputs));
    file.add(layer_name(name, layer, "bias"), {outputs}, rest.subspan(inputs * outputs, outputs));
    rest = rest.subspan((inputs + 1) * outputs);
  });
}

std::vector<float> read_network(safetensors_reader& file, const std::string& name,
                                const mlp_shape& shape) {
  std::vector<float> parameters;
  visit_layers(shape, [&](std::size_t layer, std::size_t inputs, std::size_t outputs) {
    const auto weights =
        transposed(file.read<float>(layer_name(name, layer, "weight"), {outputs, inputs}), inputs);
    const auto biases = file.read<float>(layer_name(name, layer, "bias"), {outputs});
    parameters.insert(parameters.end(), weights.begin(), weights.end());
    parameters.insert(parameters.end(), biases.begin(), biases.end());
  });
  return parameters;
}

std::size_t length_of(const safetensors_reader& file, const std::string& name) {
  const tensor_shape& shape = file.shape(name);
  return shape.empty() ? 0 : shape.front();
}

std::vector<std::size_t> layer_widths(const safetensors_reader& file, const std::string& name) {
  std::vector<std::size_t> widths;
  do {
    widths.push_back(length_of(file, layer_name(name, widths.size(), "bias")));
  } while (file.has(layer_name(name, widths.size(), "bias")));
  return widths;
}

}  // namespace lockstep::learn::detail
