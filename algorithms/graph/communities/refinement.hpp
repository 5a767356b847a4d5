#pragma once

#include <span>

#include "turns.hpp"
#include "workshop.hpp"

namespace lockstep::graph::multilevel {

/// Divides each community into connected parts, and returns the vertex that founded each vertex's
/// part. If all stay alone, no two vertices of a community gain by being together.
template <class Weight>
numa_array<vertex> refine(workshop<Weight>& shop, const level<Weight>& graph, const turns& schedule,
                          std::span<const vertex> community);

}  // namespace lockstep::graph::multilevel
