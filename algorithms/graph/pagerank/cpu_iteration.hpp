#pragma once

#include <utility>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/recovery.hpp>
#include <lockstep/runtime.hpp>
#include <lockstep/superstep.hpp>

#include "arc_tiles.hpp"
#include "teleports.hpp"
#include "totals.hpp"
#include "update_rule.hpp"

namespace lockstep::graph {

/// PageRank's supersteps on the runtime's workers.
template <class Real>
class cpu_iteration {
 public:
  cpu_iteration(runtime& rt, const csr_graph& graph, teleports jumps);

  /// Sets the ranks, whose mean is `rank`, and returns the total of the sinks'.
  double start(runtime& rt, double rank);

  /// Adds the nodes that apply `rule`, as it is at each run, and returns the one with the totals.
  value_node<totals<double>> add_round(superstep& step, const update_rule<Real>& rule);

  void keep_in(kept_state& state) {
    state.keep("ranks", rank_);
    state.keep("shares", share_);
  }

  numa_array<Real> take_ranks(runtime& /*rt*/) { return std::move(rank_); }

 private:
  double start_block(range vertices, double mean_rank);
  totals<double> update(const arc_tiles::block& block, update_rule<Real> rule);

  const adjacency& out_;
  const adjacency& in_;
  teleports jumps_;
  arc_tiles tiles_;
  numa_array<Real> rank_;
  numa_array<Real> fraction_;       // of a vertex's rank that is its share; zero for a sink
  numa_array<Real> arc_fractions_;  // of its source's share that an arc carries; empty if all of it
  numa_array<Real> share_;
  numa_array<Real> next_share_;
};

}  // namespace lockstep::graph
