#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "../scratch_pool.hpp"
#include "passing.hpp"
#include "tally.hpp"

namespace lockstep::graph::multilevel {

/// One worker's memory, on cache lines of its own.
template <class Weight>
struct alignas(128) bench {
  tally<Weight> links;
  std::vector<vertex> chosen;
  std::vector<vertex> targets;  ///< Of contracted rows that have no place yet.
  std::vector<Weight> weights;

  /// Those of `vertices` that pass `test`, until the next call.
  template <class Test>
  std::span<const vertex> choose(std::span<const vertex> vertices, Test test) {
    chosen.clear();
    for_each_passing(
        vertices.size(), [&](std::size_t i) { return test(vertices[i]); },
        [&](std::size_t i) { chosen.push_back(vertices[i]); });
    return chosen;
  }
};

/// What all the phases of one run share.
template <class Weight>
class workshop {
 public:
  workshop(runtime& workers, const level<Weight>& input, double resolution)
      : rt(workers),
        arcs_(input.arcs_before.back()),
        chance_(resolution / static_cast<double>(input.total)) {}

  /// A vertex of this strength is expected to be linked to a set of vertices by the result times
  /// the set's strength. Modularity rises with each link beyond that.
  double expected_share(Weight strength) const { return chance_ * static_cast<double>(strength); }

  /// Calls `work(bench&)` with one that no other thread holds. Its tally must be left empty.
  template <class Work>
  void with_bench(Work work) {
    benches_.with(work);
  }

  /// Room for a coarser level's arcs. Memory that is used again need not be faulted in again.
  arc_arrays<Weight> take_arcs() {
    if (spare_arcs_.empty()) return {zeros<vertex>(rt, arcs_), zeros<Weight>(rt, arcs_)};
    arc_arrays<Weight> taken = std::move(spare_arcs_.back());
    spare_arcs_.pop_back();
    return taken;
  }
  void recycle(level<Weight> done) {
    if (!done.owned.arcs.targets.empty()) spare_arcs_.push_back(std::move(done.owned.arcs));
  }

  runtime& rt;

 private:
  std::uint64_t arcs_;
  double chance_;
  std::vector<arc_arrays<Weight>> spare_arcs_;
  scratch_pool<bench<Weight>> benches_;
};

/// A weight or a sum of them as a signed number, which converts to a double in one instruction.
template <class Weight>
std::int64_t as_signed(Weight weight) {
  return static_cast<std::int64_t>(weight);
}

}  // namespace lockstep::graph::multilevel
