#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <span>
#include <vector>

#include "learn/kernels/targets.hpp"
#include "support/catch.hpp"
#include "support/each_target.hpp"

namespace lockstep::test {

using floats = std::vector<float>;

inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
inline constexpr float infinity = std::numeric_limits<float>::infinity();

inline floats noise(std::size_t count, unsigned seed, float bound = 1) {
  std::minstd_rand random(seed * 7919 + 104'729);
  std::uniform_real_distribution<float> uniform(-bound, bound);
  floats values(count);
  for (float& value : values) value = uniform(random);
  return values;
}

inline bool same_bits(std::span<const float> left, std::span<const float> right) {
  const auto bits = [](float value) { return std::bit_cast<std::uint32_t>(value); };
  return std::ranges::equal(left, right, {}, bits, bits);
}

inline bool all_nan(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isnan(value); });
}

/// The greatest difference, each relative to 1 + |wanted|. A NaN or a wrong size gives infinity.
inline double worst_error(std::span<const float> found, std::span<const double> wanted) {
  if (found.size() != wanted.size()) return HUGE_VAL;
  double worst = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double error = std::abs(found[i] - wanted[i]) / (1 + std::abs(wanted[i]));
    if (std::isnan(error)) return HUGE_VAL;
    worst = std::max(worst, error);
  }
  return worst;
}

}  // namespace lockstep::test
