#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/graph/csr_graph.hpp>

namespace lockstep::graph {

/// Edges in pieces small enough to share out among the workers.
struct edge_pieces {
  std::vector<std::span<const edge>> pieces;
  /// What the pieces point into, if the builder may free it once it has read them.
  std::vector<numa_array<edge>> storage;

  /// Cuts `edges` into more pieces.
  void append(std::span<const edge> edges);
  std::uint64_t edge_count() const;
};

class graph_builder {
 public:
  /// Requires every edge's ends to be below `vertex_count`.
  static csr_graph build(runtime& rt, std::size_t vertex_count, edge_pieces edges, direction kind,
                         vertex_names names = vertex_names());
};

}  // namespace lockstep::graph
