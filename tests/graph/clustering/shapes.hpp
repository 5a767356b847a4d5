#pragma once

#include <algorithm>
#include <cstddef>
#include <random>
#include <vector>

#include "../samples.hpp"

namespace lockstep::test {

inline constexpr graph::direction both_kinds[] = {graph::direction::directed,
                                                  graph::direction::undirected};

using neighbour_lists = std::vector<std::vector<graph::vertex>>;

inline void sort_and_merge(neighbour_lists& lists) {
  for (auto& list : lists) {
    std::sort(list.begin(), list.end());
    list.erase(std::unique(list.begin(), list.end()), list.end());
  }
}

/// From the edge list rather than from a `csr_graph`.
inline neighbour_lists out_neighbours(const sample& input) {
  neighbour_lists lists(input.vertices);
  for (const auto [from, to] : input.edges) {
    lists[from].push_back(to);
    if (input.kind == graph::direction::undirected) lists[to].push_back(from);
  }
  sort_and_merge(lists);
  return lists;
}

/// Each vertex draws `degree` edges to the `reach` on either side of it, or to itself. That gives
/// even degrees, many triangles and edges in both directions.
inline sample band(std::size_t vertices, std::size_t degree, std::size_t reach,
                   graph::direction kind) {
  std::mt19937_64 random(vertices);
  sample made{.vertices = vertices, .kind = kind};
  for (graph::vertex v = 0; v < vertices; ++v) {
    for (std::size_t i = 0; i < degree; ++i) {
      const std::size_t to = (v + reach * (vertices - 1) + random() % (2 * reach + 1)) % vertices;
      made.edges.push_back({v, static_cast<graph::vertex>(to)});
    }
  }
  return made;
}

/// An edge from each vertex to the next.
inline sample chain(std::size_t vertices, graph::direction kind) {
  sample made{.vertices = vertices, .kind = kind};
  for (graph::vertex v = 1; v < vertices; ++v) made.edges.push_back({v - 1, v});
  return made;
}

/// Adds an edge to `hub` from every `step`th vertex.
inline sample with_hub(sample made, graph::vertex hub, graph::vertex step = 1) {
  for (graph::vertex v = 0; v < made.vertices; v += step) made.edges.push_back({v, hub});
  return made;
}

}  // namespace lockstep::test
