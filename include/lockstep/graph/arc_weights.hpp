#pragma once

#include <cstdint>
#include <span>
#include <utility>

namespace lockstep::graph {

/// What becomes of the weights of edges that repeat one another.
enum class merging {
  sum,  ///< They add up, as strengths do. For PageRank and communities.
  min   ///< The least stays, as with lengths. For shortest paths.
};

/// Stands in for the weights of a graph that has none.
struct unit_weights {
  constexpr float operator[](std::uint64_t) const noexcept { return 1; }
};

/// The weight of each arc, in the order of `adjacency::targets`. Weights are doubles. They are
/// stored as floats when that changes none of them.
class arc_weights {
 public:
  /// Every arc weighs 1.
  arc_weights() = default;

  double operator[](std::uint64_t arc) const noexcept {
    return visit([arc](auto stored) { return static_cast<double>(stored[arc]); });
  }

  /// Calls `work` with `unit_weights` or a span of `const float` or `const double`, which keeps
  /// that choice out of its inner loop.
  template <class Work>
  auto visit(Work&& work) const -> decltype(work(unit_weights{})) {
    if (!narrow_.empty()) return std::forward<Work>(work)(narrow_);
    if (!wide_.empty()) return std::forward<Work>(work)(wide_);
    return std::forward<Work>(work)(unit_weights{});
  }

 private:
  friend class graph_builder;

  std::span<const float> narrow_;
  std::span<const double> wide_;
};

/// What a graph's arcs weigh. Without weights or without arcs, all are 1. If any weight is NaN, so
/// are `min`, `max` and `mean`.
struct weight_summary {
  double min = 1;
  double max = 1;
  double mean = 1;
  bool whole = true;  ///< Whether every weight is a whole number.
};

}  // namespace lockstep::graph
