#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "workshop.hpp"

namespace lockstep::graph::multilevel {

/// Sets of a level's vertices, numbered in the order of their smallest. Vertices without arcs are
/// in none: they can only end up alone, so the coarser levels are spared them.
struct grouping {
  /// Groups vertices with equal labels, which are below the number of vertices.
  grouping(runtime& rt, std::span<const std::uint64_t> arcs_before, std::span<const vertex> labels);

  std::size_t size() const { return smallest.size(); }
  bool joins_any() const { return size() < members; }

  numa_array<vertex> group_of;   ///< For each vertex, or `nobody`.
  std::vector<vertex> smallest;  ///< For each group.
  std::size_t members = 0;
};

/// The level that has a vertex for each group.
template <class Weight>
level<Weight> contract(workshop<Weight>& shop, const level<Weight>& fine, const grouping& groups);

}  // namespace lockstep::graph::multilevel
