#pragma once

#include <cstddef>
#include <optional>

#include <lockstep/graph/pagerank.hpp>
#include <lockstep/recovery.hpp>

namespace lockstep::graph {

/// Decides when PageRank has converged.
class stopping_rule {
 public:
  /// `accuracy` is the relative change at which a rank counts as settled.
  stopping_rule(const pagerank_options& options, std::size_t vertex_count, double accuracy);

  /// A change this small counts as none, whatever the rank.
  double negligible() const noexcept { return negligible_; }

  /// Takes in a superstep: the sum of its changes, and whether any vertex was still moving.
  void record(double total_change, bool is_moving) noexcept;

  bool met() const noexcept { return met_; }

  void keep_in(kept_state& state) { state.keep("bound on the change", change_bound_); }

 private:
  double damping_;
  std::optional<double> tolerance_;
  double negligible_;
  double change_bound_ = 2;  // no two distributions are further apart
  bool met_ = false;
};

}  // namespace lockstep::graph
