#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include <lockstep/range.hpp>

namespace lockstep::graph {

/// What a round of PageRank adds up, for one vertex or for many.
template <class Real>
struct totals {
  Real sink_rank = 0;
  Real change = 0;
  /// Vertices that have yet to settle. With an integer, SSE2 could not vectorise a loop of doubles.
  Real moving = 0;

  friend totals operator+(const totals& a, const totals& b) {
    return {a.sink_rank + b.sink_rank, a.change + b.change, a.moving + b.moving};
  }
};

/// The sum of `visit(v)` over `vertices`.
///
/// Neighbouring vertices add to separate lanes, so the compiler can vectorise `visit` without
/// reordering any addition.
template <class Real, class Visit>
totals<double> add_up(range vertices, Visit visit) {
  constexpr std::size_t lanes = 64;
  std::array<double, lanes> sink_rank{};  // feeds every rank, so its error must not build up
  std::array<Real, lanes> change{};
  std::array<Real, lanes> moving{};
  totals<double> all;

  for (std::size_t first = vertices.start(); first < vertices.stop(); first += lanes) {
    const std::size_t count = std::min(lanes, vertices.stop() - first);
    for (std::size_t lane = 0; lane < count; ++lane) {
      const totals<Real> one = visit(first + lane);
      sink_rank[lane] += one.sink_rank;
      change[lane] += one.change;
      moving[lane] += one.moving;
    }
  }
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    all.sink_rank += sink_rank[lane];
    all.change += change[lane];
    all.moving += moving[lane];
  }
  return all;
}

}  // namespace lockstep::graph
