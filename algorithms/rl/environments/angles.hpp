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

/// Two series are summed at once, in the lanes of one register.
using two_lanes = double __attribute__((vector_size(16)));

/// sin(x)/x and cos(x), from y = x^2, by ten terms of their Taylor series.
inline two_lanes taylor_series(double y) noexcept {
  static constexpr std::array<double, 20> signed_inverse_factorials = [] {
    std::array<double, 20> terms{1};
    for (std::size_t n = 1; n < terms.size(); ++n) {
      terms[n] = (n % 2 == 0 ? -terms[n - 1] : terms[n - 1]) / static_cast<double>(n);
    }
    return terms;
  }();
  const auto c = [](std::size_t k) {
    return two_lanes{signed_inverse_factorials[2 * k + 1], signed_inverse_factorials[2 * k]};
  };
  // Estrin's grouping: a shorter chain of dependent operations than Horner's.
  const two_lanes y1{y, y};
  const two_lanes y2 = y1 * y1;
  const two_lanes y4 = y2 * y2;
  return ((c(0) + c(1) * y1) + (c(2) + c(3) * y1) * y2) +
         (((c(4) + c(5) * y1) + (c(6) + c(7) * y1) * y2) + (c(8) + c(9) * y1) * y4) * y4;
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
  const two_lanes both = two_lanes{sign * x, sign} * taylor_series(x * x);
  return {both[0], both[1]};
}

}  // namespace lockstep::rl::detail
