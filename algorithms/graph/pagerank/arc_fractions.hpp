#pragma once

#include <span>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/runtime.hpp>

#include "arc_tiles.hpp"

namespace lockstep::graph {

/// Whether the weights can make rank flow other than evenly.
inline bool has_uneven_weights(const csr_graph& graph) {
  const weight_summary& weights = graph.weight_summary();
  return weights.min != weights.max || weights.min == 0;
}

/// The part of its source's rank that each in-arc carries: its weight over the source's total.
/// These lie between 0 and 1 whatever the weights are, so a float can hold them.
///
/// A block's fractions start at the index of its first in-arc and follow the order of its runs.
/// Sets `passes_on[v]` to 1, or to 0 if the out-arcs of `v` weigh nothing in total.
template <class Real>
numa_array<Real> weighted_fractions(runtime& rt, const csr_graph& graph, const arc_tiles& tiles,
                                    std::span<Real> passes_on);

}  // namespace lockstep::graph
