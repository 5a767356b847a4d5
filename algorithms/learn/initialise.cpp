// Orthogonal initialisation, after Saxe, McClelland and Ganguli (2014). Gram-Schmidt on Gaussian
// vectors gives an orthonormal set that is uniformly distributed.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include <Random123/philox.h>

#include <lockstep/learn/mlp.hpp>

#include "learn/checks.hpp"
#include "learn/layers.hpp"

namespace lockstep::learn {
namespace {

// Box and Muller's method, on bits that depend only on the seed, the layer and the position.
std::vector<double> gaussians(std::size_t count, std::uint64_t seed, std::uint64_t layer) {
  const auto uniform = [](std::uint64_t bits) {
    return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52;
  };
  std::vector<double> values(count + count % 2);
  for (std::size_t i = 0; i < count; i += 2) {
    const auto bits = r123::Philox2x64()({{i, layer}}, {{seed}});
    const double radius = std::sqrt(-2 * std::log(uniform(bits[0])));
    const double angle = 2 * std::numbers::pi * uniform(bits[1]);
    values[i] = radius * std::cos(angle);
    values[i + 1] = radius * std::sin(angle);
  }
  return values;
}

// Separate sums, so that an addition need not wait for the one before.
double dot(const double* left, const double* right, std::size_t length) {
  std::array<double, 4> sums{};
  std::size_t i = 0;
  for (; i + sums.size() <= length; i += sums.size()) {
    for (std::size_t j = 0; j < sums.size(); ++j) sums[j] += left[i + j] * right[i + j];
  }
  for (; i < length; ++i) sums[0] += left[i] * right[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void orthonormalise(double* vectors, std::size_t count, std::size_t length) {
  for (double* next = vectors; next != vectors + count * length; next += length) {
    for (const double* done = vectors; done != next; done += length) {
      const double overlap = dot(next, done, length);
      for (std::size_t i = 0; i < length; ++i) next[i] -= overlap * done[i];
    }
    const double scale = 1 / std::sqrt(dot(next, next, length));
    for (std::size_t i = 0; i < length; ++i) next[i] *= scale;
  }
}

}  // namespace

void initialise(const mlp_shape& shape, std::span<float> parameters, std::uint64_t seed,
                float output_gain) {
  const std::vector<detail::layer> layers = detail::layers_of(shape);
  detail::check_size("the parameters", parameters.size(), shape.parameters());
  std::ranges::fill(parameters, 0.0F);

  for (std::size_t index = 0; index < layers.size(); ++index) {
    const auto [inputs, outputs, start] = layers[index];
    std::vector<double> basis = gaussians(inputs * outputs, seed, index);
    orthonormalise(basis.data(), std::min(inputs, outputs), std::max(inputs, outputs));

    const double gain = index + 1 < layers.size() ? std::numbers::sqrt2 : output_gain;
    for (std::size_t in = 0; in < inputs; ++in) {
      for (std::size_t out = 0; out < outputs; ++out) {
        const double weight = basis[inputs <= outputs ? in * outputs + out : out * inputs + in];
        parameters[start + in * outputs + out] = static_cast<float>(gain * weight);
      }
    }
  }
}

}  // namespace lockstep::learn
