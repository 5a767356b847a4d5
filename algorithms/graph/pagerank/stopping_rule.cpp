#include "stopping_rule.hpp"

#include <algorithm>

namespace lockstep::graph {
namespace {

// A rank below this fraction of the mean is held to an absolute change, not a relative one. That
// matters far from a personalised run's sources, and for a damping near 1, where ranks can shrink
// towards zero for ever.
constexpr double smallest_rank = 0.01;

}  // namespace

stopping_rule::stopping_rule(const pagerank_options& options, std::size_t vertex_count,
                             double accuracy)
    : damping_(options.damping),
      tolerance_(options.tolerance),
      negligible_(accuracy * smallest_rank / static_cast<double>(vertex_count)) {}

void stopping_rule::record(double total_change, bool is_moving) noexcept {
  // In exact arithmetic each superstep shrinks the total change by the damping at least. Whatever
  // exceeds that is rounding, which can cycle for ever and must not keep the run going.
  change_bound_ = std::min(total_change, damping_ * change_bound_);
  met_ = change_bound_ <= negligible_ || (tolerance_ ? change_bound_ <= *tolerance_ : !is_moving);
}

}  // namespace lockstep::graph
