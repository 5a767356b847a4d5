// Slow versions of the number formats and of exact sums, which share no code with the library.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

namespace lockstep::test {

template <class T>
bool same_bits(const T& left, const T& right) {
  return std::ranges::equal(std::as_bytes(std::span(&left, 1)),
                            std::as_bytes(std::span(&right, 1)));
}

inline bool same_or_both_nan(float left, float right) {
  return same_bits(left, right) || (std::isnan(left) && std::isnan(right));
}

/// A format as the list of its magnitudes, in which rounding is a search.
class listed_format {
 public:
  listed_format(int exponent_bits, int mantissa_bits, double largest, bool has_infinity,
                std::uint32_t nan)
      : sign_(1U << (exponent_bits + mantissa_bits)), nan_(nan), has_infinity_(has_infinity) {
    const int bias = (1 << (exponent_bits - 1)) - 1;
    // The list ends with the first magnitude that overflows.
    for (int code = 0; magnitudes_.empty() || magnitudes_.back() <= largest; ++code) {
      const int field = code >> mantissa_bits;
      const double fraction = std::ldexp(code % (1 << mantissa_bits), -mantissa_bits);
      magnitudes_.push_back(field == 0 ? std::ldexp(fraction, 1 - bias)
                                       : std::ldexp(1 + fraction, field - bias));
    }
  }

  std::span<const double> magnitudes() const { return magnitudes_; }
  double largest() const { return magnitudes_[overflow_code() - 1]; }

  std::uint32_t encode(double value, bool saturate) const {
    if (std::isnan(value)) return nan_;
    const double size = std::min(std::abs(value), saturate ? largest() : magnitudes_.back());
    auto code = static_cast<std::uint32_t>(std::ranges::lower_bound(magnitudes_, size) -
                                           magnitudes_.begin());
    if (code > 0) {
      const double middle = (magnitudes_[code - 1] + magnitudes_[code]) / 2;
      if (size < middle || (size == middle && code % 2 == 1)) --code;
    }
    return std::signbit(value) ? code + sign_ : code;
  }

  double decode(std::uint32_t code) const {
    const std::uint32_t index = code % sign_;
    double size = std::numeric_limits<double>::quiet_NaN();
    if (index < overflow_code()) size = magnitudes_[index];
    if (index == overflow_code() && has_infinity_) size = std::numeric_limits<double>::infinity();
    return code >= sign_ ? -size : size;
  }

 private:
  std::size_t overflow_code() const { return magnitudes_.size() - 1; }

  std::vector<double> magnitudes_;
  std::uint32_t sign_;
  std::uint32_t nan_;
  bool has_infinity_;
};

/// Sums in binary, one bit to an array element, and rounds by the textbook's rule.
template <class T>
T reference_sum(std::span<const T> terms) {
  using limits = std::numeric_limits<T>;
  constexpr int lowest = limits::min_exponent - 2 * limits::digits;
  constexpr int width = limits::max_exponent + 40 - lowest;

  T non_finite = 0;
  std::int64_t counts[width] = {};
  for (const T term : terms) {
    if (!std::isfinite(term)) {
      non_finite += term;
      continue;
    }
    int exponent = 0;
    const auto whole =
        static_cast<std::int64_t>(std::ldexp(std::frexp(term, &exponent), limits::digits));
    for (int bit = 0; bit < limits::digits; ++bit)
      counts[exponent - limits::digits - lowest + bit] += whole / (std::int64_t{1} << bit) % 2;
  }
  if (non_finite != 0) return std::isnan(non_finite) ? limits::quiet_NaN() : non_finite;

  bool bits[width];
  const auto is_negative_times = [&](int sign) {
    std::int64_t carry = 0;
    for (int i = 0; i < width; ++i) {
      carry += sign * counts[i];
      bits[i] = (carry & 1) != 0;
      carry >>= 1;
    }
    return carry < 0;
  };
  const bool negative = is_negative_times(1);
  if (negative) is_negative_times(-1);

  int top = width - 1;
  while (top >= 0 && !bits[top]) --top;
  const int last = std::max(top - limits::digits + 1, 1);
  std::int64_t kept = 0;
  for (int i = top; i >= last; --i) kept = 2 * kept + (bits[i] ? 1 : 0);
  const bool has_more = std::find(bits, bits + last - 1, true) != bits + last - 1;
  if (bits[last - 1] && (has_more || kept % 2 == 1)) ++kept;
  return std::ldexp(static_cast<T>(negative ? -kept : kept), last + lowest);
}

}  // namespace lockstep::test
