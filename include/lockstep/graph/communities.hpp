// Communities by modularity. Everything here takes a directed graph as undirected, with the weights
// of the two directions added, and counts a self-loop twice in its vertex's degree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/recovery_options.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::graph {

struct community_options {
  /// Above 1 favours smaller communities, and below 1 larger ones. Finite, and not negative.
  double resolution = 1;

  /// Decides the order in which vertices move.
  std::uint64_t seed = 0;

  /// The most passes of the whole algorithm, each starting from the last one's result. They end
  /// sooner once one moves nothing. If unset, 1 for Louvain and 2 for Leiden, or 10 on a small
  /// graph.
  std::optional<std::size_t> iterations = {};

  /// Takes snapshots and checkpoints between levels, and resumes from them. It serves one call,
  /// which registers its own state. If it is stopped, the result is that of the work so far.
  recovery* guard = nullptr;
};

struct community_result {
  numa_array<vertex> labels;  ///< For each vertex, the smallest vertex of its community.
  std::size_t count = 0;      ///< Communities. A vertex without edges is one.
  double modularity = 0;      ///< What `modularity` gives for these labels, to the bit.
  std::size_t levels = 0;     ///< Graphs in the deepest pass's hierarchy, the input included.
};

/// The Louvain method. The result has the same bits for any number of workers and any topology.
///
/// Any thread may call this. Throws `error` for a negative or non-finite weight or resolution.
community_result louvain(runtime& rt, const csr_graph& graph,
                         const community_options& options = {});

/// The Leiden method: as `louvain`, and each community is connected by edges of positive weight.
community_result leiden(runtime& rt, const csr_graph& graph, const community_options& options = {});

/// The share of the weight that lies inside communities, less `resolution` times the share that
/// chance would put there; 0 if the graph weighs nothing. Vertices with equal labels are a
/// community.
///
/// Any thread may call this. Throws as `louvain` does, and unless there is a label for each vertex
/// and all are below the number of vertices.
double modularity(runtime& rt, const csr_graph& graph, std::span<const vertex> labels,
                  double resolution = 1);

}  // namespace lockstep::graph
