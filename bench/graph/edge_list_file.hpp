#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <fmt/core.h>

#include <lockstep/graph/generate.hpp>

#include "temporary_file.hpp"

namespace lockstep::bench {

/// Each edge once, either way round and in no order, so that neither loader finds its sorting done.
/// Self-loops are left out because GAP would drop them.
inline std::vector<graph::edge> shuffled_edges(const graph::csr_graph& graph) {
  std::mt19937_64 random(1);
  std::vector<graph::edge> edges;
  edges.reserve(graph.edge_count());
  for (graph::vertex v = 0; v < graph.vertex_count(); ++v) {
    for (const graph::vertex u : graph.out().neighbours(v)) {
      if (u < v) edges.push_back(random() % 2 == 0 ? graph::edge{u, v} : graph::edge{v, u});
    }
  }
  std::ranges::shuffle(edges, random);
  return edges;
}

/// A generated graph as text on disk.
class edge_list_file : public temporary_file {
 public:
  explicit edge_list_file(const std::string& recipe) : temporary_file(".el") {
    runtime rt;
    const auto edges = shuffled_edges(graph::generate(rt, recipe));
    edge_count_ = edges.size();
    fill([&](std::ostream& stream) {
      for (const auto [from, to] : edges) stream << fmt::format("{} {}\n", from, to);
    });
  }

  std::uint64_t edge_count() const { return edge_count_; }

 private:
  std::uint64_t edge_count_ = 0;
};

}  // namespace lockstep::bench
