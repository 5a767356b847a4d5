#include "block_map.hpp"

#include <algorithm>

namespace lockstep::detail::pregel {
namespace {

// Smaller blocks balance better, and are sooner searched for the few vertices that have work.
// Larger ones leave less for the calling thread to plan.
constexpr std::uint64_t full_block_cost = 1 << 14;
constexpr std::size_t most_block_groups = 32;

// A piece is long enough to repay the searches for its ends. A hub has at least two.
constexpr std::size_t piece_arcs = 1 << 12;
constexpr std::size_t least_hub_degree = 2 * piece_arcs;

std::uint64_t arcs_between(const graph::adjacency& lists, range vertices) {
  return lists.offsets()[vertices.stop()] - lists.offsets()[vertices.start()];
}

}  // namespace

block_map::block_map(const graph::csr_graph& graph, bool cut_hubs)
    : vertex_count_(graph.vertex_count()),
      block_of_group_((vertex_count_ + group_size - 1) / group_size) {
  block open;
  for (std::size_t group = 0; group < group_count(); ++group) {
    const range vertices = vertices_of({group, group + 1});
    const std::uint64_t arcs = arcs_between(graph.in(), vertices) +
                               (graph.directed() ? arcs_between(graph.out(), vertices) : 0);
    if (cut_hubs && arcs >= least_hub_degree) {
      for (const std::size_t v : vertices) cut_if_hub(graph, static_cast<vertex>(v));
    }
    block_of_group_[group] = static_cast<std::uint32_t>(blocks_.size());
    open = {.groups = {open.groups.start(), group + 1},
            .cost = open.cost + arcs + vertex_cost * vertices.size(),
            .pieces = {open.pieces.start(), pieces_.size()}};

    if (open.cost >= full_block_cost || open.groups.size() == most_block_groups ||
        group + 1 == group_count()) {
      blocks_.push_back(open);
      open = {.groups = {group + 1, group + 1}, .pieces = {pieces_.size(), pieces_.size()}};
    }
  }
}

void block_map::cut_if_hub(const graph::csr_graph& graph, vertex v) {
  const bool by_in = graph.in().degree(v) >= graph.out().degree(v);
  const std::span<const vertex> neighbours = (by_in ? graph.in() : graph.out()).neighbours(v);
  if (neighbours.size() < least_hub_degree) return;

  vertex first = 0;
  for (std::size_t cut = piece_arcs; cut < neighbours.size(); cut += piece_arcs) {
    pieces_.push_back({v, first, neighbours[cut]});
    first = neighbours[cut];
  }
  pieces_.push_back({v, first, static_cast<vertex>(vertex_count_)});
}

range block_map::vertices_of(range groups) const noexcept {
  return {groups.start() * group_size, std::min(groups.stop() * group_size, vertex_count_)};
}

mask block_map::members(std::size_t group) const noexcept {
  return ~mask{0} >> (group_size - vertices_of({group, group + 1}).size());
}

std::uint64_t arcs_of(const graph::adjacency& lists, vertex first, mask set) {
  if (set == ~mask{0}) return arcs_between(lists, {first, first + group_size});
  std::uint64_t arcs = 0;
  for (; set != 0; set = without_first(set)) arcs += lists.degree(first + first_of(set));
  return arcs;
}

}  // namespace lockstep::detail::pregel
