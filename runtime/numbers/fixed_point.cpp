#include <algorithm>

#include <lockstep/detail/fixed_point.hpp>

namespace lockstep::detail {

template <class T>
void fixed_point<T>::carry() noexcept {
  std::int64_t carried = 0;
  for (std::size_t i = 0; i + 1 < size; ++i) {
    const std::int64_t limb = limbs[i] + carried;
    limbs[i] = limb & digit_mask;
    carried = limb >> digit_bits;
  }
  limbs[size - 1] += carried;
  additions = 0;
}

template <class T>
T fixed_point<T>::rounded() const noexcept {
  constexpr T infinity = std::numeric_limits<T>::infinity();
  if (non_finite == nan) return std::numeric_limits<T>::quiet_NaN();
  if (non_finite != 0) return non_finite == plus_infinity ? infinity : -infinity;

  fixed_point magnitude = *this;
  magnitude.carry();
  const bool negative = magnitude.limbs[size - 1] < 0;
  if (negative) {
    for (std::int64_t& limb : magnitude.limbs) limb = -limb;
    magnitude.carry();
  }
  const auto digit = [&](std::size_t i) { return static_cast<std::uint64_t>(magnitude.limbs[i]); };

  std::size_t top = size - 1;
  while (top > 0 && digit(top) == 0) --top;
  const std::size_t length =
      top * digit_bits + static_cast<std::size_t>(std::bit_width(digit(top)));
  if (length >= non_finite_field + mantissa_bits) return negative ? -infinity : infinity;

  // A subnormal, or a number in the first binade, is its own encoding.
  std::uint64_t bits = digit(0) | digit(1) << digit_bits;
  if (length > mantissa_bits + 1) {
    const std::size_t dropped = length - (mantissa_bits + 1);
    const std::size_t first = (dropped - 1) / digit_bits;
    const std::size_t shift = (dropped - 1) % digit_bits;
    const std::uint64_t upper = digit(first + 1) | digit(first + 2) << digit_bits;
    const std::uint64_t halves = digit(first) >> shift | upper << (digit_bits - shift);
    const bool has_more = digit(first) % (std::uint64_t{1} << shift) != 0 ||
                          std::any_of(magnitude.limbs, magnitude.limbs + first,
                                      [](std::int64_t limb) { return limb != 0; });
    const std::uint64_t significand = halves / 2;
    const bool rounds_up = halves % 2 != 0 && (has_more || significand % 2 != 0);
    // The leading one adds to the exponent field, and so does a carry out of the rounding.
    bits = (std::uint64_t{dropped} << mantissa_bits) + significand + (rounds_up ? 1 : 0);
  }
  return std::bit_cast<T>(static_cast<word>(bits | std::uint64_t{negative} << sign_bit));
}

template struct fixed_point<float>;
template struct fixed_point<double>;

}  // namespace lockstep::detail
