#pragma once

#include <cstddef>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::graph {

struct wcc_result {
  numa_array<vertex> labels;  ///< For each vertex, the smallest one in its component.
  std::size_t count = 0;      ///< Components, those of one vertex included.
};

/// Weakly connected components, as LDBC Graphalytics defines them: directions are ignored. The
/// result is the same for any number of workers.
///
/// It runs on ranks, so any thread may call it, but not from inside the runtime's own work, where
/// it throws `error`.
wcc_result wcc(runtime& rt, const csr_graph& graph);

}  // namespace lockstep::graph
