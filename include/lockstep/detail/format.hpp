#pragma once

#include <cstdint>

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

/// A narrow type says which it is in a static member `format`.
template <class T>
concept narrow_type = is_narrow(T::format);

}  // namespace lockstep::detail
