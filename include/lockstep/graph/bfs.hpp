#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::graph {

/// The depth of a vertex to which no path leads.
inline constexpr std::uint32_t unreached = UINT32_MAX;

struct bfs_result {
  numa_array<std::uint32_t> depths;  ///< The fewest edges from the source to each vertex.
  std::size_t reached = 0;           ///< Vertices that have a depth, the source included.
  std::uint32_t max_depth = 0;       ///< Among those.
};

/// Breadth-first search along out-edges, as LDBC Graphalytics defines it. Weights are ignored. The
/// result is the same for any number of workers.
///
/// It runs on ranks, so any thread may call it, but not from inside the runtime's own work. Throws
/// `error` if the graph has no vertex `source`.
bfs_result bfs(runtime& rt, const csr_graph& graph, vertex source);

}  // namespace lockstep::graph
