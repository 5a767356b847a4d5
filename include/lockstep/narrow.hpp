// Formats that store numbers in 16 bits or fewer. Arithmetic on them is done in float.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include <lockstep/detail/format.hpp>
#include <lockstep/detail/minifloat.hpp>

namespace lockstep {

/// What becomes of a value too large for a format, infinity included. A NaN always stays a NaN.
enum class overflow : std::uint8_t {
  non_finite,  ///< Infinity, or NaN in a format that has none.
  saturate,    ///< The largest finite value of the same sign.
};

/// One number in a narrow format, as plain data. Use it by the names below: the template's own
/// arguments are not API.
template <detail::format Format, class Bits>
class narrow_float {
 public:
  static constexpr std::size_t values_per_item = 1;

  /// Uninitialised, like a float. `{}` makes a zero.
  narrow_float() = default;

  /// Rounds to nearest, ties to even, and keeps subnormals. A NaN loses its sign and payload.
  constexpr explicit narrow_float(float value, overflow mode = overflow::non_finite) noexcept
      : bits_(static_cast<Bits>(layout.encode(value, mode == overflow::saturate))) {}

  /// Exact.
  constexpr operator float() const noexcept { return layout.decode(bits_); }

  static constexpr narrow_float from_bits(Bits bits) noexcept {
    return std::bit_cast<narrow_float>(bits);
  }
  constexpr Bits bits() const noexcept { return bits_; }

 private:
  static constexpr detail::minifloat layout = detail::minifloat_of(Format);
  Bits bits_;
};

/// IEEE 754 binary16: 11 significant bits, up to 65504.
using float16 = narrow_float<detail::format::float16, std::uint16_t>;

/// The upper half of a float: 8 significant bits, and a float's range.
using bfloat16 = narrow_float<detail::format::bfloat16, std::uint16_t>;

/// OCP FP8 E4M3: 4 significant bits, up to 448. It has NaN but no infinity.
using float8_e4m3 = narrow_float<detail::format::float8_e4m3, std::uint8_t>;

/// OCP FP8 E5M2: 3 significant bits, up to 57344.
using float8_e5m2 = narrow_float<detail::format::float8_e5m2, std::uint8_t>;

/// An OCP Microscaling block: 32 E4M3 elements that share the factor 2^(scale - 127).
///
/// `encode` picks the scale that puts the block's largest magnitude in the elements' top binade,
/// and clamps what then exceeds the largest element. A NaN makes the whole block NaN (scale 255).
/// So does an infinity, except that `overflow::saturate` takes it for the largest float.
struct mxfp8 {
  static constexpr std::size_t values_per_item = 32;

  std::uint8_t scale;
  std::uint8_t elements[32];

  /// The value at an index below 32.
  constexpr float operator[](std::size_t index) const noexcept {
    return detail::scaled(float8_e4m3::from_bits(elements[index]), scale);
  }
};

/// Like `mxfp8`, with E2M1 elements: 0, 0.5, 1, 1.5, 2, 3, 4, 6 and their negatives.
struct mxfp4 {
  static constexpr std::size_t values_per_item = 32;

  std::uint8_t scale;
  std::uint8_t elements[16];  ///< Two to a byte, the first in the low bits.

  /// The value at an index below 32.
  constexpr float operator[](std::size_t index) const noexcept {
    const std::uint32_t pair = elements[index / 2];
    const std::uint32_t code = index % 2 == 0 ? pair % 16 : pair / 16;
    return detail::scaled(detail::minifloat_of(detail::format::mxfp4).decode(code), scale);
  }
};

namespace detail {
template <format Format, class Bits>
inline constexpr format narrow_format<narrow_float<Format, Bits>> = Format;
template <>
inline constexpr format narrow_format<mxfp8> = format::mxfp8;
template <>
inline constexpr format narrow_format<mxfp4> = format::mxfp4;
}  // namespace detail

/// How many items of a narrow type hold `values` numbers.
template <detail::narrow_type T>
constexpr std::size_t encoded_size(std::size_t values) noexcept {
  return values / T::values_per_item + (values % T::values_per_item == 0 ? 0 : 1);
}

namespace detail {

template <class Items>
using item_of = typename decltype(std::span(std::declval<Items&>()))::value_type;

/// A span, vector or array of a narrow type.
template <class Items>
concept narrow_items = narrow_type<item_of<Items>>;

void encode_bytes(format type, std::span<const float> values, std::span<std::byte> out,
                  overflow mode);
void decode_bytes(format type, std::span<const std::byte> items, std::span<float> out);

}  // namespace detail

/// Rounds `values` into `out`, a span, vector or array of a narrow type, to the same bits on any
/// CPU. A last block that is not full is padded with zeros. Throws `error`, having written nothing,
/// unless `out` has `encoded_size(values.size())` items and lies apart from `values`.
template <detail::narrow_items Items>
void encode(std::span<const float> values, Items&& out, overflow mode = overflow::non_finite) {
  detail::encode_bytes(detail::format_of<detail::item_of<Items>>(), values,
                       std::as_writable_bytes(std::span(out)), mode);
}

/// The reverse, which is exact and drops a last block's padding. Throws `error`, having written
/// nothing, unless there are `encoded_size(out.size())` items and they lie apart from `out`.
template <detail::narrow_items Items>
void decode(Items&& items, std::span<float> out) {
  detail::decode_bytes(detail::format_of<detail::item_of<Items>>(), std::as_bytes(std::span(items)),
                       out);
}

}  // namespace lockstep
