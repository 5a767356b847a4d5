#pragma once

#include <span>
#include <string>
#include <vector>

#include <lockstep/device.hpp>
#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/runtime.hpp>
#include <lockstep/superstep.hpp>

#include "../totals.hpp"
#include "../update_rule.hpp"
#include "resident_part.hpp"
#include "schedule.hpp"

namespace lockstep::graph {

/// PageRank's supersteps on devices, each of which keeps a part of the graph.
template <class Real>
class device_iteration {
 public:
  device_iteration(runtime& rt, const csr_graph& graph, std::span<const device> devices);

  /// Sets every rank, and returns the total of the sinks'.
  double start(runtime& rt, double rank);

  /// Adds the nodes that apply `rule`, as it is at each run, and returns the one with the totals.
  value_node<totals<double>> add_round(superstep& step, const update_rule<Real>& rule);

  void keep_in(kept_state& state) {
    for (std::size_t i = 0; i < parts_.size(); ++i) parts_[i].keep_in(state, std::to_string(i));
  }

  numa_array<Real> take_ranks(runtime& rt);

 private:
  device_schedule schedule_;
  std::vector<resident_part<Real>> parts_;
};

}  // namespace lockstep::graph
