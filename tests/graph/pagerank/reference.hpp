#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <lockstep/graph/pagerank.hpp>

#include "../samples.hpp"

namespace lockstep::test {

/// PageRank straight from its definition, on the edge list rather than on a `csr_graph`.
inline std::vector<double> reference_pagerank(const sample& input, std::size_t rounds,
                                              double damping = 0.85,
                                              const std::vector<graph::teleport>& sources = {}) {
  std::vector<std::pair<std::pair<graph::vertex, graph::vertex>, double>> arcs;
  for (std::size_t i = 0; i < input.edges.size(); ++i) {
    const auto [from, to] = input.edges[i];
    const double weight = input.weights.empty() ? 1 : input.weights[i];
    arcs.emplace_back(std::pair(from, to), weight);
    if (input.kind == graph::direction::undirected && from != to) {
      arcs.emplace_back(std::pair(to, from), weight);
    }
  }
  if (input.weights.empty()) {
    std::sort(arcs.begin(), arcs.end());
    arcs.erase(std::unique(arcs.begin(), arcs.end()), arcs.end());
  }

  std::vector<double> out_weight(input.vertices);
  for (const auto& [ends, weight] : arcs) out_weight[ends.first] += weight;

  std::vector<double> jump(input.vertices,
                           sources.empty() ? 1 / static_cast<double>(input.vertices) : 0);
  double all_sources = 0;
  for (const auto [to, weight] : sources) all_sources += weight;
  for (const auto [to, weight] : sources) jump[to] += weight / all_sources;

  std::vector<double> rank = jump;
  for (std::size_t round = 0; round < rounds; ++round) {
    double sinks = 0;
    for (std::size_t v = 0; v < input.vertices; ++v) {
      if (out_weight[v] == 0) sinks += rank[v];
    }
    std::vector<double> next = jump;
    for (double& each : next) each *= 1 - damping + damping * sinks;
    for (const auto& [ends, weight] : arcs) {
      const auto [from, to] = ends;
      if (weight != 0) next[to] += damping * rank[from] * weight / out_weight[from];
    }
    rank = std::move(next);
  }
  return rank;
}

}  // namespace lockstep::test
