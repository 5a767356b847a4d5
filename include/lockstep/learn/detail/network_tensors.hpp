// A perceptron in a safetensors file, as the state of a PyTorch nn.Sequential called `name`.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <lockstep/learn/detail/safetensors.hpp>
#include <lockstep/learn/mlp.hpp>

namespace lockstep::learn::detail {

/// Requires as many parameters as the shape has.
void add_network(safetensors_writer& file, const std::string& name, const mlp_shape& shape,
                 std::span<const float> parameters);

/// The widths of all its layers, the output layer's last.
std::vector<std::size_t> layer_widths(const safetensors_reader& file, const std::string& name);

std::vector<float> read_network(safetensors_reader& file, const std::string& name,
                                const mlp_shape& shape);

/// Of a tensor that should be a vector, which reading it checks.
std::size_t length_of(const safetensors_reader& file, const std::string& name);

}  // namespace lockstep::learn::detail
