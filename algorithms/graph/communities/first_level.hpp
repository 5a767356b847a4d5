// Turns a graph into the undirected, whole-numbered level that the hierarchy starts from.
#pragma once

#include <cstdint>

#include <lockstep/graph/csr_graph.hpp>

#include "level.hpp"

namespace lockstep::graph::multilevel {

/// Whether the weights are whole and sure to add up within 32 bits.
bool fits_narrow_weights(const csr_graph& graph);

/// With 32 bits, which must fit, the weights stay as they are. With 64 they are scaled by a power
/// of two to a total near 2^60 and rounded up. The level may borrow from `graph`.
template <class Weight>
level<Weight> first_level(runtime& rt, const csr_graph& graph);

}  // namespace lockstep::graph::multilevel
