#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "../samples.hpp"

namespace lockstep::test {

/// PageRank straight from its definition, on the edge list rather than on a `csr_graph`.
inline std::vector<double> reference_pagerank(const sample& input, std::size_t rounds,
                                              double damping = 0.85) {
  std::vector<std::pair<graph::vertex, graph::vertex>> arcs;
  for (const auto [from, to] : input.edges) {
    arcs.emplace_back(from, to);
    if (input.kind == graph::direction::undirected) arcs.emplace_back(to, from);
  }
  std::sort(arcs.begin(), arcs.end());
  arcs.erase(std::unique(arcs.begin(), arcs.end()), arcs.end());

  std::vector<double> degree(input.vertices);
  for (const auto& [from, to] : arcs) ++degree[from];

  const auto n = static_cast<double>(input.vertices);
  std::vector<double> rank(input.vertices, 1 / n);
  for (std::size_t round = 0; round < rounds; ++round) {
    double sinks = 0;
    for (std::size_t v = 0; v < input.vertices; ++v) {
      if (degree[v] == 0) sinks += rank[v];
    }
    std::vector<double> next(input.vertices, (1 - damping) / n + damping * sinks / n);
    for (const auto& [from, to] : arcs) next[to] += damping * rank[from] / degree[from];
    rank = std::move(next);
  }
  return rank;
}

}  // namespace lockstep::test
