#include <bit>
#include <cmath>

#include <lockstep/learn/optimiser.hpp>

#include "learn/checks.hpp"

namespace lockstep::learn {
namespace {

float tree_sum(std::span<const std::span<const float>> shards, std::size_t i) {
  if (shards.size() < 2) return shards.empty() ? 0 : shards[0][i];
  const std::size_t left = std::bit_floor(shards.size() - 1);
  return tree_sum(shards.first(left), i) + tree_sum(shards.subspan(left), i);
}

}  // namespace

double add_shards(std::span<const std::span<const float>> shards, std::span<float> total,
                  range part) {
  detail::check_reaches("the totals", total.size(), part.stop());
  double squares = 0;
  for (const std::size_t i : part) {
    total[i] = tree_sum(shards, i);
    squares += static_cast<double>(total[i]) * total[i];
  }
  return squares;
}

float clipping_scale(double sum_of_squares, double most_norm) noexcept {
  const double norm = std::sqrt(sum_of_squares);
  return most_norm == 0 || norm <= most_norm ? 1 : static_cast<float>(most_norm / norm);
}

adam::adam(std::size_t parameters, const adam_options& options)
    : options_(options), moments_(2 * parameters) {}

void adam::step(std::span<float> parameters, std::span<const float> gradient, const descent& how,
                range part) {
  detail::check_size("the parameters", parameters.size(), moments_.size() / 2);
  const auto [beta1, beta2, epsilon] = options_;
  const auto number = static_cast<double>(how.number);
  const auto rate = static_cast<float>(how.rate / (1 - std::pow(beta1, number)));
  const auto unbias = static_cast<float>(1 / (1 - std::pow(beta2, number)));
  for (const std::size_t i : part) {
    const float slope = gradient[i] * how.gradient_scale;
    float& first = moments_[i];
    float& second = moments_[parameters.size() + i];
    first = beta1 * first + (1 - beta1) * slope;
    second = beta2 * second + (1 - beta2) * slope * slope;
    parameters[i] -= rate * first / (std::sqrt(second * unbias) + epsilon);
  }
}

}  // namespace lockstep::learn
