#pragma once

#include <cstddef>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/recovery_options.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::graph {

struct cdlp_options {
  /// The result is that of this many rounds. Fewer are run if one changes no label.
  std::size_t iterations = 10;

  /// Takes snapshots and checkpoints between rounds, and resumes from them. It serves one call,
  /// which registers its own state. If it is stopped, the result is that of the work so far.
  recovery* guard = nullptr;
};

struct cdlp_result {
  numa_array<vertex> labels;   ///< For each vertex, the one whose label it has taken.
  std::size_t count = 0;       ///< Distinct labels.
  std::size_t supersteps = 0;  ///< Rounds that were run.
  bool converged = false;      ///< Whether the last round changed no label.
};

/// Community detection by label propagation, as LDBC Graphalytics defines it. Each vertex starts
/// as its own label. In each round all take, at once, the commonest label of their in- and
/// out-neighbours, and the smallest on a tie. A neighbour in both directions counts twice, a
/// self-loop makes a vertex its own neighbour, and weights are ignored.
///
/// The result is the same for any number of workers. Any thread may call this. It throws only if
/// memory runs out, or as its `guard` does.
cdlp_result cdlp(runtime& rt, const csr_graph& graph, const cdlp_options& options = {});

}  // namespace lockstep::graph
