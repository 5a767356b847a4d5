// What a file may not exceed. Each limit is far past any real file's needs, and low enough that a
// hostile one is refused within a second or two. The size of the data itself is bounded by memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace lockstep::input::limits {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// The text from which the format is recognised, and in which a header must end.
inline constexpr std::size_t head = 2 * mebibyte;
/// A line that holds one row, or any name, label or number.
inline constexpr std::size_t line = mebibyte;
/// An unbroken stretch of text that adds no data.
inline constexpr std::uint64_t idle_text = 64 * mebibyte;

/// How many times its size gzip data may grow to, once it is past `inflated_freely`. Graphs come
/// to 3 to 50 times, and deflate's utmost is 1032.
inline constexpr std::uint64_t inflation = 200;
inline constexpr std::uint64_t inflated_freely = 64 * mebibyte;

/// For a message.
inline std::string spelled(std::uint64_t bytes) {
  return std::to_string(bytes / mebibyte) + " MiB";
}

}  // namespace lockstep::input::limits
