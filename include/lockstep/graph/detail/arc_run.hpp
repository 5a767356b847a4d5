#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include <lockstep/graph/detail/prefetch_line.hpp>
#include <lockstep/graph/vertex.hpp>
#include <lockstep/range.hpp>

namespace lockstep::detail {

/// Consecutive arcs in the list of one vertex, and at least one. A hub's list is many runs.
struct arc_run {
  static constexpr std::uint32_t longest = 1024;

  std::uint64_t first;
  std::uint32_t count;
  graph::vertex owner;

  /// Indexes into an adjacency's targets and weights.
  range arcs() const noexcept { return {first, first + count}; }

  /// Starts to fetch the run's part of an array that has an item for each arc. The hardware takes
  /// over in a long run.
  template <class T>
  void prefetch(const T* items) const noexcept {
    constexpr std::uint32_t per_line = 64 / sizeof(T);
    const std::uint32_t last = std::min(count - 1, 3 * per_line);
    prefetch_line(items + first);
    prefetch_line(items + first + last);
    if (last <= per_line) return;
    prefetch_line(items + first + per_line);
    prefetch_line(items + first + last - per_line);
  }
};

/// Calls `visit(run)` for each run in turn, and `prefetch(run)` some runs earlier.
template <class Prefetch, class Visit>
[[gnu::always_inline]] inline void visit_runs(std::span<const arc_run> runs, Prefetch prefetch,
                                              Visit visit) {
  // Enough to cover a trip to memory, without more lines under way than a core can track. The more
  // runs a batch has, the shorter they are.
  const std::size_t lead = std::clamp<std::size_t>(runs.size() / 8, 12, 40);
  for (const arc_run& run : runs.first(std::min(lead, runs.size()))) prefetch(run);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (i + lead < runs.size()) prefetch(runs[i + lead]);
    visit(arc_run(runs[i]));
  }
}

}  // namespace lockstep::detail
