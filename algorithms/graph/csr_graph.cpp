#include <algorithm>
#include <string>

#include <lockstep/error.hpp>
#include <lockstep/graph/csr_graph.hpp>

#include "graph_builder.hpp"
#include "size_limit.hpp"

namespace lockstep::graph {

csr_graph from_edges(runtime& rt, std::size_t vertex_count, std::span<const edge> edges,
                     direction kind) {
  if (const auto reason = why_too_large(vertex_count, edges.size())) throw error(*reason);

  const std::size_t stray = rt.reduce(edges.size(), edges.size(), min, [&](range chunk) {
    for (std::size_t i : chunk) {
      if (std::max(edges[i].from, edges[i].to) >= vertex_count) return i;
    }
    return edges.size();
  });
  if (stray < edges.size()) {
    throw error("edge " + std::to_string(stray) + " joins " + std::to_string(edges[stray].from) +
                " and " + std::to_string(edges[stray].to) + ", but the graph has only " +
                std::to_string(vertex_count) + " vertices, numbered from 0");
  }

  edge_pieces pieces;
  pieces.append(edges);
  return graph_builder::build(rt, vertex_count, std::move(pieces), kind);
}

}  // namespace lockstep::graph
