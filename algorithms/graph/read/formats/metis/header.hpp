#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <lockstep/graph/vertex.hpp>

namespace lockstep::graph::readers {

/// "VERTICES EDGES [FMT [NCON]]". FMT's three digits say whether each line opens with the vertex's
/// size, whether its NCON weights come next, and whether a weight follows each neighbour.
struct metis_header {
  /// Nothing, if the line is not such a header.
  static std::optional<metis_header> read(std::string_view line);

  /// Whether so many neighbours are the declared edges. Writers differ over self-loops.
  bool is_met_by(std::uint64_t neighbours, std::uint64_t self_loops) const {
    return neighbours == 2 * edges || neighbours + self_loops == 2 * edges;
  }

  std::uint64_t vertices;
  std::uint64_t edges;
  /// The numbers on each line before the neighbours.
  std::uint64_t vertex_values;
  bool edge_weights;
};

/// The share of one listing in a checksum that is 0 if each edge is listed alike by both its ends.
inline std::uint64_t imbalance(vertex from, vertex to, std::uint64_t weight_bits = 0) {
  std::uint64_t word = from < to ? std::uint64_t{from} << 32 | to : std::uint64_t{to} << 32 | from;
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9 + weight_bits;  // as in SplitMix64
  word = (word ^ word >> 27) * 0x94d049bb133111eb;
  word ^= word >> 31;
  return from < to ? word : from > to ? -word : 0;
}

}  // namespace lockstep::graph::readers
