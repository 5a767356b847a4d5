#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include <lockstep/graph/vertex.hpp>
#include <lockstep/numa_array.hpp>

namespace lockstep::graph::multilevel {

inline constexpr vertex nobody = std::numeric_limits<vertex>::max();

template <class Weight>
struct arc_arrays {
  numa_array<vertex> targets;
  numa_array<Weight> weights;
};

/// One undirected graph of the hierarchy. Its weights are whole numbers of 32 or 64 bits whose
/// total fits, so every sum is exact, in any order.
///
/// A row is in no order and may repeat a neighbour. Self-loops matter only through `strengths`.
template <class Weight>
struct level {
  /// The sums of the degrees. Rows need not be adjacent, so these are not their places.
  std::span<const std::uint64_t> arcs_before;
  const std::uint64_t* starts = nullptr;
  const vertex* targets = nullptr;
  const Weight* weights = nullptr;  ///< Null if every arc weighs 1.
  numa_array<Weight> strengths;     ///< Weighted degrees.
  Weight total = 0;                 ///< The input's strengths added up: twice its edges' weight.

  /// Whatever the views above do not borrow from the input.
  struct {
    numa_array<std::uint64_t> arcs_before;
    numa_array<std::uint64_t> starts;
    arc_arrays<Weight> arcs;
  } owned;

  std::size_t size() const { return arcs_before.size() - 1; }
  /// Whether it is cheap enough to spend effort on small gains.
  bool is_small() const { return arcs_before.back() <= std::uint64_t{1} << 18; }
  std::size_t degree(std::size_t v) const { return arcs_before[v + 1] - arcs_before[v]; }
  range arcs(std::size_t v) const { return {starts[v], starts[v] + degree(v)}; }
  Weight weight(std::size_t arc) const { return weights != nullptr ? weights[arc] : 1; }

  /// Calls `visit(item)` for each of `items`, which convert to vertices, and fetches their rows
  /// ahead.
  template <class Items, class Visit>
  void visit_rows(Items&& items, Visit visit) const {
    // Far enough to hide a read from memory behind short rows, near enough to stay in L1.
    constexpr std::size_t lead = 8;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (i + 2 * lead < items.size()) {
        const auto v = static_cast<vertex>(items[i + 2 * lead]);
        __builtin_prefetch(starts + v);
        __builtin_prefetch(&arcs_before[v]);
        __builtin_prefetch(&strengths[v]);
      }
      if (i + lead < items.size()) prefetch(arcs(static_cast<vertex>(items[i + lead])));
      visit(items[i]);
    }
  }

 private:
  [[gnu::always_inline]] void prefetch(range row) const {
    // The hardware takes over on a longer row.
    constexpr std::size_t most_arcs = 128;
    constexpr std::size_t arcs_per_line = 64 / sizeof(Weight);
    const std::size_t stop = std::min(row.stop(), row.start() + most_arcs);
    for (std::size_t arc = row.start(); arc < stop + arcs_per_line - 1; arc += arcs_per_line) {
      __builtin_prefetch(targets + std::min(arc, stop));
      if (weights != nullptr) __builtin_prefetch(weights + std::min(arc, stop));
    }
  }
};

/// Zeros that take memory only where they are written, and cost no loop to make.
template <class T>
numa_array<T> zeros(runtime& rt, std::size_t size) {
  return numa_array<T>(rt, size, {.pages = page_placement::on_demand});
}

/// Chunks of a loop over the rows, each long enough to repay handing it out.
inline chunking by_arcs(std::span<const std::uint64_t> arcs_before) {
  return {.grain = std::size_t{1} << 16,
          .cost_before = [arcs_before](std::size_t v) { return arcs_before[v] + v; }};
}

}  // namespace lockstep::graph::multilevel
