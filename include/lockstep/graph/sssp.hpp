#pragma once

#include <cstddef>
#include <optional>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::graph {

struct sssp_options {
  /// The span of distances that are worked on together. It changes the time and never a distance.
  /// If unset, it is chosen from the weights and the degrees.
  std::optional<double> delta = {};
};

struct sssp_result {
  numa_array<double> distances;  ///< From the source to each vertex, or infinity.
  std::size_t reached = 0;       ///< Vertices at a finite distance, the source included.
  double delta = 0;              ///< As given or chosen.
};

/// Shortest paths from one source along out-edges, as LDBC Graphalytics defines them. The edges of
/// a graph without weights weigh 1.
///
/// For any delta and any number of workers, the distances have the bits that Dijkstra's algorithm
/// gives in doubles. So a vertex whose distance overflows counts as not reached.
///
/// It runs on ranks, so any thread may call it, but not from inside the runtime's own work. Throws
/// `error` if the graph has no vertex `source`, if a weight is negative or not finite, or if delta
/// is not positive and finite.
sssp_result sssp(runtime& rt, const csr_graph& graph, vertex source,
                 const sssp_options& options = {});

}  // namespace lockstep::graph
