// Conversions between float and the small floating-point formats. They round in integer arithmetic,
// so a user's compiler flags and rounding mode do not change them.
#pragma once

#include <bit>
#include <cstdint>

#include <lockstep/detail/format.hpp>

namespace lockstep::detail {

// The fields of a float.
inline constexpr std::uint32_t float_magnitude = 0x7fff'ffff;
inline constexpr std::uint32_t float_infinity = 0x7f80'0000;
inline constexpr std::uint32_t float_nan = 0x7fc0'0000;
inline constexpr int float_mantissa_bits = 23;
inline constexpr int float_bias = 127;

/// The bits of a power of two that is a normal float.
constexpr std::uint32_t power_bits(int exponent) noexcept {
  return static_cast<std::uint32_t>(exponent + float_bias) << float_mantissa_bits;
}
constexpr float power_of_two(int exponent) noexcept {
  return std::bit_cast<float>(power_bits(exponent));
}

/// A sign, an exponent and a mantissa, with subnormals.
struct minifloat {
  int exponent_bits;
  int mantissa_bits;
  std::uint32_t max_code;  ///< The next is infinity, or NaN in a format without one.
  std::uint32_t nan_code;

  constexpr int sign_bit() const noexcept { return exponent_bits + mantissa_bits; }

  /// Of the normal numbers.
  constexpr int min_exponent() const noexcept { return 2 - (1 << (exponent_bits - 1)); }
  constexpr int max_exponent() const noexcept {
    return static_cast<int>(max_code >> mantissa_bits) + min_exponent() - 1;
  }

  /// The float bits of an unsigned code, read as a normal number.
  constexpr std::uint32_t normal_bits(std::uint32_t code) const noexcept {
    return (code << (float_mantissa_bits - mantissa_bits)) + power_bits(min_exponent() - 1);
  }

  /// Every NaN gets the same code, because CPUs disagree on which NaN an operation returns.
  constexpr std::uint32_t encode(float value, bool saturate) const noexcept {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = bits & float_magnitude;
    if (magnitude > float_infinity) return nan_code;

    // Subtracting the exponent of the result leaves a fixed-point number that has the code in its
    // upper bits. A subnormal result needs its leading one spelled out, and a longer shift.
    std::uint32_t fixed = magnitude - power_bits(min_exponent() - 1);
    int shift = float_mantissa_bits - mantissa_bits;
    if (exponent_bits < 8 && magnitude < power_bits(min_exponent())) {
      constexpr std::uint32_t one = 1U << float_mantissa_bits;
      fixed = magnitude % one + one;
      shift += min_exponent() + float_bias - static_cast<int>(magnitude / one);
      if (shift > 31) shift = 31;
    }
    const std::uint32_t code = (fixed + (1U << (shift - 1)) - 1 + (fixed >> shift & 1)) >> shift;
    const std::uint32_t limit = saturate ? max_code : max_code + 1;
    return (code < limit ? code : limit) | (bits >> 31 << sign_bit());
  }

  constexpr float decode(std::uint32_t code) const noexcept {
    const int shift = float_mantissa_bits - mantissa_bits;
    if (exponent_bits == 8) return std::bit_cast<float>(code << shift);

    const std::uint32_t magnitude = code % (1U << sign_bit());
    const std::uint32_t mantissa = code % (1U << mantissa_bits);
    std::uint32_t bits = normal_bits(magnitude);
    if (magnitude > max_code) {
      bits = mantissa == 0 ? float_infinity : float_nan | mantissa << shift;
    } else if (magnitude == mantissa) {
      const float step = power_of_two(min_exponent() - mantissa_bits);
      bits = std::bit_cast<std::uint32_t>(static_cast<float>(mantissa) * step);
    }
    return std::bit_cast<float>(bits | code >> sign_bit() << 31);
  }
};

/// The layout of a narrow format's numbers, or of a block format's elements.
constexpr minifloat minifloat_of(format type) noexcept {
  switch (type) {
    case format::float16:
      return {5, 10, 0x7bff, 0x7e00};
    case format::bfloat16:
      return {8, 7, 0x7f7f, 0x7fc0};
    case format::float8_e5m2:
      return {5, 2, 0x7b, 0x7e};
    case format::mxfp4:
      return {2, 1, 0x7, 0};  // has neither infinity nor NaN
    default:
      return {4, 3, 0x7e, 0x7f};
  }
}

/// A block's scale is E8M0: a float's exponent field alone, without zero or infinity.
inline constexpr std::uint8_t nan_scale = 0xff;

constexpr float scaled(float element, std::uint8_t scale) noexcept {
  if (scale == nan_scale) return std::bit_cast<float>(float_nan);
  return element * (scale == 0 ? 0x1p-127F : power_of_two(scale - float_bias));
}

}  // namespace lockstep::detail
