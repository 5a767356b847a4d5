// The narrow formats one item at a time: for ragged ends, and for CPUs without vectors.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <lockstep/narrow.hpp>

#include "numbers/codec.hpp"

namespace lockstep::detail {

template <class T>
concept block_type = T::values_per_item > 1;

/// The scale of a block, from the float bits of its largest magnitude.
constexpr std::uint8_t block_scale(minifloat element, std::uint32_t largest, bool saturate) {
  if (largest == float_infinity && saturate) --largest;
  if (largest >= float_infinity) return nan_scale;
  const auto field = static_cast<int>(largest >> float_mantissa_bits);
  return static_cast<std::uint8_t>(std::max(field - element.max_exponent(), 0));
}

template <class T>
struct scalar_codec {
  static constexpr std::size_t width = T::values_per_item;

  static T encode_item(const float* values, bool saturate) {
    if constexpr (block_type<T>) {
      constexpr minifloat element = minifloat_of(format_of<T>());
      constexpr std::size_t per_byte = width / sizeof(T::elements);
      std::uint32_t largest = 0;
      for (std::size_t i = 0; i < width; ++i)
        largest = std::max(largest, std::bit_cast<std::uint32_t>(values[i]) & float_magnitude);

      T block{.scale = block_scale(element, largest, saturate), .elements = {}};
      if (block.scale == nan_scale) return block;
      const float factor = power_of_two(float_bias - block.scale);
      for (std::size_t i = 0; i < width; ++i) {
        const std::uint32_t code = element.encode(values[i] * factor, true);
        block.elements[i / per_byte] |= static_cast<std::uint8_t>(code << (i % per_byte * 4));
      }
      return block;
    } else {
      return T(*values, saturate ? overflow::saturate : overflow::non_finite);
    }
  }

  static void decode_item(const std::byte* in, float* values) {
    T item;
    std::memcpy(&item, in, sizeof(T));
    if constexpr (block_type<T>) {
      for (std::size_t i = 0; i < width; ++i) values[i] = item[i];
    } else {
      *values = item;
    }
  }

  // Out of line, or each vector kernel would have a copy.
  [[gnu::noinline]] static void decode(const std::byte* in, float* out, std::size_t items) {
    for (std::size_t i = 0; i < items; ++i) decode_item(in + i * sizeof(T), out + i * width);
  }

  [[gnu::noinline]] static void encode(const float* in, std::byte* out, std::size_t items,
                                       bool saturate) {
    for (std::size_t i = 0; i < items; ++i) {
      const T item = encode_item(in + i * width, saturate);
      std::memcpy(out + i * sizeof(T), &item, sizeof(T));
    }
  }

  [[gnu::noinline]] static void add_pair(const codec::pair_sum& job) {
    for (std::size_t at = 0; at < job.items * sizeof(T); at += sizeof(T)) {
      float left[width];
      float right[width];
      decode_item(job.left + at, left);
      decode_item(job.right + at, right);
      for (std::size_t i = 0; i < width; ++i) left[i] = (left[i] + right[i]) / job.divisor;
      const T item = encode_item(left, job.saturate);
      std::memcpy(job.out + at, &item, sizeof(T));
      if (job.second_out != nullptr) std::memcpy(job.second_out + at, &item, sizeof(T));
    }
  }
};

}  // namespace lockstep::detail
