// Trigonometry for the built-in tasks. It is inline and has no branches, so the steps of
// neighbouring instances overlap, and its bits do not depend on the C library.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numbers>

namespace lockstep::rl::detail {

inline constexpr double pi = std::numbers::pi;

/// A sum with this has no fraction, and the low bits of the nearest whole number as its own.
inline constexpr double rounder = 0x1.8p52;

/// The same direction, from -pi to pi.
inline double wrapped(double angle) noexcept {
  const double turns = (angle * (0.5 / pi) + rounder) - rounder;
  return angle - 2 * pi * turns;
}

/// 1/first! - y/(first + 2)! + y^2/(first + 4)! - ..., to ten terms.
template <int First>
inline double taylor_series(double y) noexcept {
  constexpr std::array<double, 10> c = [] {
    std::array<double, 10> terms{1};
    for (std::size_t i = 1; i < terms.size(); ++i) {
      const double n = First + 2 * static_cast<double>(i);
      terms[i] = -terms[i - 1] / (n * (n - 1));
    }
    return terms;
  }();
  // Estrin's grouping: a shorter chain of dependent operations than Horner's.
  const double y2 = y * y;
  const double y4 = y2 * y2;
  return ((c[0] + c[1] * y) + (c[2] + c[3] * y) * y2) +
         (((c[4] + c[5] * y) + (c[6] + c[7] * y) * y2) + (c[8] + c[9] * y) * y4) * y4;
}

struct sine_and_cosine {
  double sin;
  double cos;
};

/// Within 1e-13 for an angle of up to a hundred turns.
inline sine_and_cosine sin_cos(double angle) noexcept {
  const double half_turns = angle * (1 / pi) + rounder;
  const double x = angle - pi * (half_turns - rounder);
  const std::uint64_t sign_if_odd = std::bit_cast<std::uint64_t>(half_turns) << 63;
  const double sign = std::bit_cast<double>(std::bit_cast<std::uint64_t>(1.0) | sign_if_odd);
  return {sign * x * taylor_series<1>(x * x), sign * taylor_series<0>(x * x)};
}

}  // namespace lockstep::rl::detail
