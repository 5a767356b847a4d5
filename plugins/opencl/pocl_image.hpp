// PoCL follows the lengths inside a program binary without looking at the binary's own, and aborts
// the process if it was cut short. So they are followed here first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace lockstep::opencl {

/// Knows version 9 of the format, from PoCL's lib/CL/pocl_binary.c. Others need only a header.
inline bool would_overrun_pocl(std::span<const unsigned char> image) {
  constexpr std::size_t version_at = 16;
  constexpr std::size_t kernel_count_at = 20;
  constexpr std::size_t file_count_at = 32;
  constexpr std::size_t header_bytes = 77;
  constexpr std::size_t length_bytes = 8;

  const auto number_at = [&](std::size_t start, std::size_t bytes) {
    std::uint64_t value = 0;
    while (bytes-- > 0) value = value << 8 | image[start + bytes];
    return value;
  };
  if (image.size() < header_bytes) return true;
  const std::string_view magic(reinterpret_cast<const char*>(image.data()), 7);
  if (magic != "poclbin" || number_at(version_at, 4) != 9) return false;

  // Files come first, and then kernels, whose lengths count themselves.
  const std::uint64_t files = number_at(file_count_at, 4);
  const std::uint64_t records = files + number_at(kernel_count_at, 4);
  std::size_t next = header_bytes;
  for (std::uint64_t record = 0; record < records; ++record) {
    if (image.size() - next < length_bytes) return true;
    const std::uint64_t length =
        number_at(next, length_bytes) - (record < files ? 0 : length_bytes);
    next += length_bytes;
    if (image.size() - next < length) return true;
    next += length;
  }
  return false;
}

}  // namespace lockstep::opencl
