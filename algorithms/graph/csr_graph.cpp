#include <algorithm>
#include <string>

#include <lockstep/error.hpp>
#include <lockstep/graph/csr_graph.hpp>

#include "graph_builder.hpp"
#include "size_limit.hpp"

namespace lockstep::graph {
namespace {

void check_edges(runtime& rt, std::size_t vertex_count, std::span<const edge> edges,
                 bool weighted) {
  if (const auto reason = why_too_large(vertex_count, edges.size(), 0, weighted)) {
    throw error(*reason);
  }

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
}

}  // namespace

std::string csr_graph::name(vertex v) const { return parts_->names[v]; }

std::optional<vertex> csr_graph::find(std::string_view name) const {
  return parts_->names.find(name, vertex_count_);
}

bool csr_graph::has_labels() const noexcept { return parts_->names.labels.has_value(); }

std::string_view csr_graph::label(vertex v) const noexcept {
  const std::optional<vertex_words>& labels = parts_->names.labels;
  return labels ? (*labels)[v] : std::string_view();
}

csr_graph from_edges(runtime& rt, std::size_t vertex_count, std::span<const edge> edges,
                     std::span<const double> weights, direction kind, merging duplicates) {
  if (weights.size() != edges.size()) {
    throw error("there are " + std::to_string(weights.size()) + " weights for " +
                std::to_string(edges.size()) + " edges");
  }
  check_edges(rt, vertex_count, edges, true);
  edge_pieces pieces;
  pieces.merged_by = duplicates;
  pieces.append(edges, weights);
  return graph_builder::build(rt, vertex_count, std::move(pieces), kind);
}

csr_graph from_edges(runtime& rt, std::size_t vertex_count, std::span<const edge> edges,
                     direction kind) {
  check_edges(rt, vertex_count, edges, false);
  edge_pieces pieces;
  pieces.append(edges);
  return graph_builder::build(rt, vertex_count, std::move(pieces), kind);
}

}  // namespace lockstep::graph
