#pragma once

#include <cstddef>

namespace lockstep::graph {

/// The part of a vertex's rank that each of its out-arcs carries: zero for a sink.
template <class Real>
Real arc_fraction(std::size_t out_degree) {
  return out_degree == 0 ? 0 : 1 / static_cast<Real>(out_degree);
}

/// What a superstep does with each vertex. device/pagerank.cl has the same struct and formulas.
template <class Real>
struct update_rule {
  double base = 0;  ///< The rank of a vertex that receives nothing.
  double damping = 0;
  Real accuracy = 0;    ///< The relative change at which a rank has settled,
  Real negligible = 0;  ///< and the absolute one.

  Real rank(double received) const { return static_cast<Real>(base + damping * received); }

  /// Whether a vertex whose rank changed by `change` to `now` has yet to settle.
  bool is_moving(Real now, Real change) const { return change > accuracy * now + negligible; }
};

}  // namespace lockstep::graph
