#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include <lockstep/graph/csr_graph.hpp>

namespace lockstep::test {

struct sample {
  std::size_t vertices = 0;
  std::vector<graph::edge> edges = {};
  graph::direction kind = graph::direction::directed;
  std::vector<double> weights = {};
  graph::merging duplicates = graph::merging::sum;

  graph::csr_graph build(runtime& rt) const {
    return weights.empty() ? graph::from_edges(rt, vertices, edges, kind)
                           : graph::from_edges(rt, vertices, edges, weights, kind, duplicates);
  }
};

/// Half of the ends are uniform and half crowd towards one vertex, which gives hubs, sinks,
/// self-loops and duplicates.
inline sample random_sample(std::uint64_t seed, std::size_t vertices, std::size_t edges,
                            graph::direction kind) {
  std::mt19937_64 random(seed);
  const std::size_t centre = random() % vertices;
  const auto pick = [&] {
    const std::size_t uniform = random() % vertices;
    const std::size_t shift = random() % 2 == 0 ? 0 : random() % 20;
    return static_cast<graph::vertex>((centre + (uniform >> shift)) % vertices);
  };
  sample made{.vertices = vertices, .kind = kind};
  for (std::size_t i = 0; i < edges; ++i) made.edges.push_back({pick(), pick()});
  return made;
}

/// Each weight is `step` times a whole number from 0 to 19.
inline sample with_weights(sample plain, std::uint64_t seed, double step = 1) {
  std::mt19937_64 random(seed);
  for (std::size_t i = 0; i < plain.edges.size(); ++i) {
    plain.weights.push_back(step * static_cast<double>(random() % 20));
  }
  return plain;
}

/// Every other vertex has an edge to `hub`.
inline sample star(std::size_t vertices, graph::vertex hub, graph::direction kind) {
  sample made{.vertices = vertices, .kind = kind};
  for (graph::vertex v = 0; v < vertices; ++v) {
    if (v != hub) made.edges.push_back({v, hub});
  }
  return made;
}

/// The first vertices have these in-degrees. Their arcs come from all over, and some are sinks.
inline sample with_in_degrees(std::size_t vertices, const std::vector<std::size_t>& degrees) {
  sample made{.vertices = vertices};
  for (graph::vertex to = 0; to < degrees.size(); ++to) {
    for (std::size_t i = 0; i < degrees[to]; ++i) {
      made.edges.push_back({static_cast<graph::vertex>((std::size_t{to} * 97 + i) % vertices), to});
    }
  }
  return made;
}

}  // namespace lockstep::test
