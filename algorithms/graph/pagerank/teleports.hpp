#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <lockstep/graph/pagerank.hpp>
#include <lockstep/range.hpp>

namespace lockstep::graph {

/// Where the jumps of a personalised PageRank lead.
class teleports {
 public:
  /// `sources` have passed `check`. Throws `error` if one is not a vertex of the graph.
  teleports(const csr_graph& graph, std::span<const teleport> sources);

  /// Whether jumps lead to all vertices evenly.
  bool even() const noexcept { return sorted_.empty(); }

  /// Those among `vertices`, each once. A weight is in multiples of an even share, so
  /// all of them add up to the number of vertices.
  std::span<const teleport> within(range vertices) const;

 private:
  std::vector<teleport> sorted_;
};

}  // namespace lockstep::graph
