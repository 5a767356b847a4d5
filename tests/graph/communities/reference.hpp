// Modularity, connectedness and the Louvain method, as plainly as they can be written.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <numeric>
#include <span>
#include <vector>

#include <lockstep/graph/csr_graph.hpp>

namespace lockstep::test {

/// Symmetric, with twice a self-loop's weight on the diagonal, so that a row adds up to a degree.
using link_matrix = std::vector<std::map<graph::vertex, double>>;

inline link_matrix links_of(const graph::csr_graph& graph) {
  link_matrix links(graph.vertex_count());
  for (graph::vertex v = 0; v < links.size(); ++v) {
    for (std::size_t arc : graph.out().arcs(v)) {
      const graph::vertex u = graph.out().targets()[arc];
      if (!graph.directed() && u < v) continue;
      links[v][u] += graph.out().weights()[arc];
      links[u][v] += graph.out().weights()[arc];
    }
  }
  return links;
}

inline link_matrix merged_by(const link_matrix& links, std::span<const graph::vertex> labels) {
  link_matrix merged(links.size());
  for (graph::vertex v = 0; v < links.size(); ++v) {
    for (const auto& [u, weight] : links[v]) merged[labels[v]][labels[u]] += weight;
  }
  return merged;
}

inline std::vector<double> degrees_of(const link_matrix& links) {
  std::vector<double> degrees(links.size());
  for (graph::vertex v = 0; v < links.size(); ++v) {
    for (const auto& link : links[v]) degrees[v] += link.second;
  }
  return degrees;
}

inline double plain_modularity(const link_matrix& links, std::span<const graph::vertex> labels,
                               double resolution) {
  link_matrix merged = merged_by(links, labels);
  const std::vector<double> degrees = degrees_of(merged);
  const double total = std::reduce(degrees.begin(), degrees.end());
  double score = 0;
  for (graph::vertex c = 0; c < merged.size() && total > 0; ++c) {
    score += merged[c][c] / total - resolution * (degrees[c] / total) * (degrees[c] / total);
  }
  return score;
}

/// How many pieces the communities fall into, when only links of some weight hold them together.
inline std::size_t connected_pieces(const link_matrix& links,
                                    std::span<const graph::vertex> labels) {
  std::size_t pieces = 0;
  std::vector<bool> seen(links.size());
  for (graph::vertex first = 0; first < links.size(); ++first) {
    if (seen[first]) continue;
    ++pieces;
    seen[first] = true;
    for (std::vector<graph::vertex> open{first}; !open.empty();) {
      const graph::vertex v = open.back();
      open.pop_back();
      for (const auto& [u, weight] : links[v]) {
        if (weight == 0 || labels[u] != labels[v] || seen[u]) continue;
        seen[u] = true;
        open.push_back(u);
      }
    }
  }
  return pieces;
}

inline std::vector<graph::vertex> plain_louvain(const link_matrix& links, double resolution) {
  const std::vector<double> degrees = degrees_of(links);
  const double total = std::reduce(degrees.begin(), degrees.end());
  std::vector<double> volumes = degrees;
  std::vector<graph::vertex> labels(links.size());
  std::iota(labels.begin(), labels.end(), 0);

  bool ever_moved = false;
  for (bool moved = total > 0; moved; ever_moved |= moved) {
    moved = false;
    for (graph::vertex v = 0; v < links.size(); ++v) {
      std::map<graph::vertex, double> toward{{labels[v], 0}};
      for (const auto& [u, weight] : links[v]) toward[labels[u]] += u == v ? 0 : weight;
      const auto score = [&](graph::vertex c) {
        return (toward[c] - resolution * degrees[v] * volumes[c] / total) / total;
      };
      volumes[labels[v]] -= degrees[v];
      for (const auto& candidate : toward) {
        if (score(candidate.first) <= score(labels[v]) + 1e-12) continue;
        labels[v] = candidate.first;
        moved = true;
      }
      volumes[labels[v]] += degrees[v];
    }
  }
  if (!ever_moved) return labels;
  const std::vector<graph::vertex> above = plain_louvain(merged_by(links, labels), resolution);
  for (graph::vertex& label : labels) label = above[label];
  return labels;
}

}  // namespace lockstep::test
