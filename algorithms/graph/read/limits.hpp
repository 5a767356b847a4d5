// What a file may not exceed. Each limit is far past any real graph's needs, and low enough that a
// hostile file is refused within a second or two. The size of the graph itself is bounded by
// memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace lockstep::graph::readers::limits {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// The text from which the format is recognised, and in which a header must end.
inline constexpr std::size_t head = 2 * mebibyte;
/// A line that holds one edge, or any name, label or number.
inline constexpr std::size_t line = mebibyte;
/// A line that holds all of a vertex's neighbours.
inline constexpr std::size_t list_line = 64 * mebibyte;
/// An XML tag or comment, which Expat holds whole.
inline constexpr std::size_t xml_token = 4 * mebibyte;
/// An unbroken stretch of text that adds neither a vertex nor an edge.
inline constexpr std::uint64_t idle_text = 64 * mebibyte;
/// Lists within lists, or elements within elements.
inline constexpr std::size_t nesting = 256;

/// How many times its size gzip data may grow to, once it is past `inflated_freely`. Graphs come
/// to 3 to 50 times, and deflate's utmost is 1032.
inline constexpr std::uint64_t inflation = 200;
inline constexpr std::uint64_t inflated_freely = 64 * mebibyte;

/// For a message.
inline std::string spelled(std::uint64_t bytes) {
  return std::to_string(bytes / mebibyte) + " MiB";
}

}  // namespace lockstep::graph::readers::limits
