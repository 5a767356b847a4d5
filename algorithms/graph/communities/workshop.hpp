#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "../scratch_pool.hpp"
#include "tally.hpp"

namespace lockstep::graph::multilevel {

/// One worker's memory, on cache lines of its own.
template <class Weight>
struct alignas(128) bench {
  tally<Weight> links;
  std::vector<vertex> chosen;
};

/// What all the phases of one run share.
template <class Weight>
class workshop {
 public:
  workshop(runtime& workers, const level<Weight>& input, double resolution)
      : rt(workers),
        vertices_(input.size()),
        chance_(resolution / static_cast<double>(input.total)) {}

  /// A vertex of this strength is expected to be linked to a set of vertices by the result times
  /// the set's strength. Modularity rises with each link beyond that.
  double expected_share(Weight strength) const { return chance_ * static_cast<double>(strength); }

  /// Calls `work(bench&)` with an empty tally, which it must leave empty.
  template <class Work>
  void with_bench(Work work) {
    benches_.with([&](bench<Weight>& own) {
      own.links.reserve(rt, vertices_);
      work(own);
    });
  }

  runtime& rt;

 private:
  std::size_t vertices_;
  double chance_;
  scratch_pool<bench<Weight>> benches_;
};

/// A weight or a sum of them as a signed number, which converts to a double in one instruction.
template <class Weight>
std::int64_t as_signed(Weight weight) {
  return static_cast<std::int64_t>(weight);
}

}  // namespace lockstep::graph::multilevel
