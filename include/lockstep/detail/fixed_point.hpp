// An integer wide enough for any sum of floats or doubles, in units of the smallest subnormal.
//
// It has one 32-bit digit in each signed 64-bit limb. The spare bits take hundreds of additions
// before any carry has to move, as in Neal's small superaccumulator.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

namespace lockstep::detail {

template <class T>
struct fixed_point {
  using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int sign_bit = 8 * sizeof(T) - 1;
  static constexpr int mantissa_bits = std::numeric_limits<T>::digits - 1;
  static constexpr word hidden_one = word{1} << mantissa_bits;
  static constexpr unsigned non_finite_field = 2 * std::numeric_limits<T>::max_exponent - 1;
  static constexpr int unit_exponent = std::numeric_limits<T>::min_exponent - 1 - mantissa_bits;

  static constexpr unsigned digit_bits = 32;
  static constexpr std::int64_t digit_mask = 0xffff'ffff;

  /// With room for 2^64 terms.
  static constexpr std::size_t size = (non_finite_field + mantissa_bits + 64) / digit_bits + 1;

  /// An addition changes a limb by less than 2^52, so the limbs stay within 2^61.
  static constexpr std::uint32_t carry_interval = 512;

  enum : std::uint32_t { plus_infinity = 1, minus_infinity = 2, nan = 3 };

  std::int64_t limbs[size] = {};
  std::uint32_t additions = 0;  // since the last carry
  std::uint32_t non_finite = 0;

  /// The position of the last bit of a number with this exponent field.
  static constexpr unsigned position_of(unsigned field) noexcept {
    return field == 0 ? 0 : field - 1;
  }

  void add(T value) noexcept {
    const auto bits = std::bit_cast<word>(value);
    const auto field = static_cast<unsigned>(bits >> mantissa_bits) & non_finite_field;
    const bool negative = bits >> sign_bit != 0;
    const word mantissa = bits % hidden_one;
    if (field == non_finite_field) [[unlikely]] {
      non_finite |= mantissa != 0 ? nan : negative ? minus_infinity : plus_infinity;
      return;
    }
    const auto magnitude = static_cast<std::int64_t>(field == 0 ? mantissa : mantissa + hidden_one);
    const std::int64_t flip = negative ? -1 : 0;  // a branch on the sign would be mispredicted
    add_shifted((magnitude ^ flip) - flip, position_of(field));
  }

  /// Adds `value * 2^position` units, for a value of less than 2^53 in magnitude.
  void add_shifted(std::int64_t value, unsigned position) noexcept {
    const unsigned shift = position % digit_bits;
    limbs[position / digit_bits] += (value << shift) & digit_mask;
    limbs[position / digit_bits + 1] += value >> (digit_bits - shift);
    if (++additions >= carry_interval) carry();
  }

  void add(const fixed_point& other) noexcept {
    for (std::size_t i = 0; i < size; ++i) limbs[i] += other.limbs[i];
    non_finite |= other.non_finite;
    additions += other.additions + 1;
    if (additions >= carry_interval) carry();
  }

  /// Leaves one digit in each limb. The last has the sign.
  void carry() noexcept;

  T rounded() const noexcept;
};

extern template struct fixed_point<float>;
extern template struct fixed_point<double>;

void add_all(fixed_point<float>& total, std::span<const float> values) noexcept;
void add_all(fixed_point<double>& total, std::span<const double> values) noexcept;

}  // namespace lockstep::detail
