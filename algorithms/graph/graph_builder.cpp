#include "graph_builder.hpp"

#include <cmath>
#include <memory>

namespace lockstep::graph {
namespace {

bool is_whole(double weight) {
  // From 2^52 up there are no fractions, and adding it rounds off those below.
  const double size = std::abs(weight);
  return size < 0x1p52 ? size + 0x1p52 - 0x1p52 == size : std::isfinite(size);
}

template <class Weight>
weight_summary summarise(runtime& rt, std::span<const Weight> weights) {
  const auto join = [](const weight_summary& a, const weight_summary& b) {
    return weight_summary{min(a.least, b.least), max(a.greatest, b.greatest), a.mean + b.mean,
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

  csr_graph graph = assemble(rt, {.out = std::move(out.lists),
                                  .in = std::move(in),
                                  .names = std::move(names),
                                  .merged_by = merged_by,
                                  .self_loops = out.self_loops});
  graph.merged_duplicates_ = listed - graph.edge_count_;
  return graph;
}

csr_graph graph_builder::assemble(runtime& rt, graph_parts parts) {
  const auto adopt = [](rows& from, adjacency& to) {
    to.offsets_ = std::move(from.offsets);
    to.targets_ = std::move(from.targets);
    to.weights_.narrow_ = std::move(from.narrow_weights);
    to.weights_.wide_ = std::move(from.wide_weights);
  };
  csr_graph graph;
  graph.weight_summary_ = parts.out.narrow_weights.empty()
                              ? summarise<double>(rt, parts.out.wide_weights)
                              : summarise<float>(rt, parts.out.narrow_weights);
  adopt(parts.out, graph.out_);
  if (parts.in) adopt(*parts.in, graph.in_);
  graph.directed_ = parts.in.has_value();
  graph.names_ = std::make_shared<const vertex_names>(std::move(parts.names));
  graph.merged_by_ = parts.merged_by;

  const std::uint64_t arc_count = graph.out_.targets().size();
  graph.vertex_count_ = graph.out_.offsets().size() - 1;
  graph.edge_count_ = graph.directed_ ? arc_count : (arc_count + parts.self_loops) / 2;
  graph.self_loop_count_ = parts.self_loops;
  graph.merged_duplicates_ = parts.merged_duplicates;
  return graph;
}

graph_parts graph_builder::parts_of(const csr_graph& graph) {
  const auto share = [](const adjacency& from) {
    return rows{from.offsets_, from.targets_, from.weights_.narrow_, from.weights_.wide_};
  };
  return {.out = share(graph.out_),
          .in = graph.directed_ ? std::optional(share(graph.in_)) : std::nullopt,
          .names = *graph.names_,
          .merged_by = graph.merged_by_,
          .self_loops = graph.self_loop_count_,
          .merged_duplicates = graph.merged_duplicates_};
}

}  // namespace lockstep::graph
