// The plain serial versions.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <queue>
#include <utility>
#include <vector>

#include <lockstep/graph/bfs.hpp>
#include <lockstep/graph/csr_graph.hpp>

namespace lockstep::test {

inline std::vector<std::uint32_t> plain_depths(const graph::csr_graph& graph,
                                               graph::vertex source) {
  std::vector<std::uint32_t> depths(graph.vertex_count(), graph::unreached);
  depths[source] = 0;
  std::vector<graph::vertex> queue{source};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const graph::vertex to : graph.out().neighbours(queue[next])) {
      if (depths[to] != graph::unreached) continue;
      depths[to] = depths[queue[next]] + 1;
      queue.push_back(to);
    }
  }
  return depths;
}

/// Dijkstra's algorithm.
inline std::vector<double> plain_distances(const graph::csr_graph& graph, graph::vertex source) {
  using entry = std::pair<double, graph::vertex>;
  std::vector<double> distances(graph.vertex_count(), std::numeric_limits<double>::infinity());
  std::priority_queue<entry, std::vector<entry>, std::greater<>> queue;
  queue.emplace(distances[source] = 0, source);
  while (!queue.empty()) {
    const auto [distance, from] = queue.top();
    queue.pop();
    if (distance > distances[from]) continue;
    for (const std::size_t arc : graph.out().arcs(from)) {
      const graph::vertex to = graph.out().targets()[arc];
      const double through = distance + graph.out().weights()[arc];
      if (through < distances[to]) queue.emplace(distances[to] = through, to);
    }
  }
  return distances;
}

/// Floods from each vertex in turn that has no label yet.
inline std::vector<graph::vertex> plain_components(const graph::csr_graph& graph) {
  std::vector<graph::vertex> labels(graph.vertex_count(), graph::unreached);
  std::vector<graph::vertex> stack;
  for (graph::vertex first = 0; first < labels.size(); ++first) {
    const auto reach = [&](graph::vertex v) {
      if (labels[v] != graph::unreached) return;
      labels[v] = first;
      stack.push_back(v);
    };
    for (reach(first); !stack.empty();) {
      const graph::vertex v = stack.back();
      stack.pop_back();
      for (const graph::vertex u : graph.out().neighbours(v)) reach(u);
      for (const graph::vertex u : graph.in().neighbours(v)) reach(u);
    }
  }
  return labels;
}

}  // namespace lockstep::test
