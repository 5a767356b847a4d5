#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace lockstep::graph {

/// A vertex's index in its graph, from 0.
using vertex = std::uint32_t;

/// The most vertices that a graph can have. Edges are counted in 64 bits.
inline constexpr std::size_t max_vertices = (std::size_t{1} << 31) - 1;

/// What each vertex is called outside the program.
class vertex_names {
 public:
  /// Vertex `v` is called `first + v`.
  explicit vertex_names(std::uint64_t first = 0) : names_(first) {}
  /// Vertex `v` is called `numbers[v]`.
  explicit vertex_names(std::vector<std::uint32_t> numbers) : names_(std::move(numbers)) {}
  /// Vertex `v` is called by the bytes of `text` from `starts[v]` up to `starts[v + 1]`.
  vertex_names(std::string text, std::vector<std::size_t> starts)
      : names_(words{std::move(text), std::move(starts)}) {}

  std::string operator[](vertex v) const;

 private:
  struct words {
    std::string text;
    std::vector<std::size_t> starts;
  };

  std::variant<std::uint64_t, std::vector<std::uint32_t>, words> names_;
};

}  // namespace lockstep::graph
