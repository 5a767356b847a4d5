#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lockstep::detail {

/// The number formats that have compiled kernels.
enum class format : std::uint8_t {
  none,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float32,
  float64,
  float16,
  bfloat16,
  float8_e4m3,
  float8_e5m2,
  mxfp8,
  mxfp4,
};

/// Narrow formats are stored in few bits and computed with as `float`.
constexpr bool is_narrow(format type) noexcept { return type >= format::float16; }

/// <lockstep/narrow.hpp> specialises it.
template <class T>
inline constexpr format narrow_format = format::none;

template <class T>
concept narrow_type = is_narrow(narrow_format<std::remove_cv_t<T>>);

template <class T>
constexpr format format_of() noexcept {
  if constexpr (narrow_type<T>) {
    return narrow_format<std::remove_cv_t<T>>;
  } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8) {
    const format smallest = std::is_signed_v<T> ? format::int8 : format::uint8;
    return static_cast<format>(static_cast<int>(smallest) + std::countr_zero(sizeof(T)));
  } else if constexpr (std::is_same_v<T, std::byte>) {
    return format::uint8;
  } else if constexpr (std::is_same_v<T, float>) {
    return format::float32;
  } else {
    return std::is_same_v<T, double> ? format::float64 : format::none;
  }
}

}  // namespace lockstep::detail
