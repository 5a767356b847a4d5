#pragma once

#include <span>

#include "turns.hpp"
#include "workshop.hpp"

namespace lockstep::graph::multilevel {

/// Moves vertices from one community to another while that raises the modularity enough to be worth
/// a round. A community is named by any number below the level's size. Returns whether any moved.
template <class Weight>
bool move_vertices(workshop<Weight>& shop, const level<Weight>& graph, const turns& schedule,
                   std::span<vertex> community);

}  // namespace lockstep::graph::multilevel
