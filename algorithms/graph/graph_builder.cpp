#include "graph_builder.hpp"

#include <cmath>
#include <memory>

namespace lockstep::graph {
namespace {

std::uint64_t edges_for(std::uint64_t arc_count, std::uint64_t self_loops, bool directed) {
  return directed ? arc_count : (arc_count + self_loops) / 2;
}

bool is_whole(double weight) {
  // From 2^52 up there are no fractions, and adding it rounds off those below.
  const double size = std::abs(weight);
  return size < 0x1p52 ? size + 0x1p52 - 0x1p52 == size : std::isfinite(size);
}

template <class Weight>
weight_summary summarise(runtime& rt, std::span<const Weight> weights) {
  const auto join = [](const weight_summary& a, const weight_summary& b) {
    return weight_summary{min(a.min, b.min), max(a.max, b.max), a.mean + b.mean,
                          a.whole && b.whole};
  };
  const double share = 1 / static_cast<double>(weights.size());
  return rt.reduce(weights.size(), weight_summary{}, join, [&](range chunk) {
    weight_summary part{weights[chunk.start()], weights[chunk.start()], 0, true};
    for (std::size_t arc : chunk) {
      const double weight = weights[arc];
      part = join(part, {weight, weight, weight * share, is_whole(weight)});
    }
    return part;
  });
}

}  // namespace

csr_graph graph_builder::build(runtime& rt, std::size_t vertex_count, edge_pieces edges,
                               direction kind, vertex_names names) {
  const std::uint64_t listed = edges.edge_count();
  const std::optional<merging> merged_by = edges.merged_by;
  const bool directed = kind == direction::directed;

  built_rows out = build_rows(rt, vertex_count, edges, directed ? arcs::forward : arcs::both);
  std::optional<rows> in;
  if (directed) in = build_rows(rt, vertex_count, edges, arcs::backward).lists;

  const std::uint64_t arc_count = out.lists.targets.size();
  return assemble(rt,
                  {.out = std::move(out.lists),
                   .in = std::move(in),
                   .names = std::move(names),
                   .merged_by = merged_by,
                   .self_loops = out.self_loops,
                   .merged_duplicates = listed - edges_for(arc_count, out.self_loops, directed)});
}

csr_graph graph_builder::assemble(runtime& rt, graph_parts parts) {
  const auto point = [](adjacency& view, const rows& lists) {
    view.offsets_ = lists.offsets;
    view.targets_ = lists.targets;
    view.weights_.narrow_ = lists.narrow_weights;
    view.weights_.wide_ = lists.wide_weights;
  };
  csr_graph graph;
  point(graph.out_, parts.out);
  if (parts.in) point(graph.in_, *parts.in);
  graph.directed_ = parts.in.has_value();
  graph.weighted_ = parts.merged_by.has_value();
  graph.weight_summary_ = parts.out.narrow_weights.empty()
                              ? summarise<double>(rt, parts.out.wide_weights)
                              : summarise<float>(rt, parts.out.narrow_weights);
  graph.vertex_count_ = parts.out.offsets.size() - 1;
  graph.edge_count_ = edges_for(parts.out.targets.size(), parts.self_loops, graph.directed_);
  graph.self_loop_count_ = parts.self_loops;
  graph.merged_duplicates_ = parts.merged_duplicates;
  graph.parts_ = std::make_shared<const graph_parts>(std::move(parts));
  return graph;
}

}  // namespace lockstep::graph
