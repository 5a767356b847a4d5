#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::graph::triangles {

/// Whether the graph is undirected and all its rows are so short, as in meshes and road maps, that
/// merging two is done sooner than marking one.
inline bool suits_merging(runtime& rt, const csr_graph& graph) {
  constexpr std::uint64_t too_long = 16;  // a power of two, so that an OR can stand for a maximum
  if (graph.directed() || graph.edge_count() > too_long / 2 * graph.vertex_count()) return false;
  const std::uint64_t* const offsets = graph.out().offsets().data();
  const auto degree_bits = [offsets](range vertices) {
    std::uint64_t bits = 0;
    for (const std::size_t v : vertices) bits |= offsets[v + 1] - offsets[v];
    return bits;
  };
  return rt.reduce(graph.vertex_count(), 0, max, degree_bits) < too_long;
}

/// Calls `visit(low, middle, high)` for each triangle whose highest vertex is among `highs`.
template <class Visit>
void merge_search(const adjacency& rows, range highs, Visit visit) {
  const std::uint64_t* const offsets = rows.offsets().data();
  const vertex* const targets = rows.targets().data();
  for (const std::size_t high : highs) {
    const std::uint64_t first = offsets[high];
    const std::uint64_t stop = offsets[high + 1];
    for (std::uint64_t arc = first + 1; arc < stop && targets[arc] < high; ++arc) {
      const vertex middle = targets[arc];
      const vertex* other = targets + offsets[middle];  // holds `high`, which stops the scan
      for (std::uint64_t low = first; low < arc; ++low) {
        while (*other < targets[low]) ++other;
        if (*other == targets[low]) visit(*other, middle, static_cast<vertex>(high));
      }
    }
  }
}

}  // namespace lockstep::graph::triangles
