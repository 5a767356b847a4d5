#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <lockstep/graph/vertex.hpp>

namespace lockstep::detail {

/// What a `graph::frontier` holds: lists while it is sparse, or else a bitmap.
struct vertex_set {
  using lists = std::vector<std::vector<graph::vertex>>;
  using bitmap = std::vector<std::uint64_t>;

  lists parts;  ///< One for each worker that helped to make the set.
  bitmap bits;
  std::size_t bit_count = 0;
  std::uint64_t arcs_from_bits = 0;
  std::size_t graph_size = 0;

  bool is_dense() const noexcept { return !bits.empty(); }

  std::size_t size() const noexcept {
    if (is_dense()) return bit_count;
    std::size_t total = 0;
    for (const auto& part : parts) total += part.size();
    return total;
  }
};

inline bool has_bit(const std::uint64_t* bits, graph::vertex v) noexcept {
  return (bits[v / 64] >> (v % 64) & 1) != 0;
}

}  // namespace lockstep::detail
