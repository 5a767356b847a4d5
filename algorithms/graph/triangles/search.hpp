// Finds each triangle low < middle < high once, from its middle vertex: mark the neighbours below
// the middle, then look for marks at the start of each higher neighbour's row. Every pair of a
// vertex's lower neighbours is thus tested once, by one load and no branch. An order by degree
// keeps those pairs few.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ordered_rows.hpp"

namespace lockstep::graph::triangles {

/// The search is cut by arcs, inside a row too. Each piece of a row marks its lower neighbours
/// again, while shorter pieces keep their list of higher ones in the cache.
inline constexpr std::size_t arcs_per_piece = 1 << 13;

inline constexpr std::ptrdiff_t vertices_per_line = 64 / sizeof(vertex);

/// The start of a row that holds `middle`. Whatever follows that vertex is unmarked, so it may be
/// read in whole blocks.
template <std::size_t Block>
struct row_start {
  const vertex* first;
  vertex middle;
  /// A row that will be searched soon. Its vertex is of a like degree, so about as much of it will
  /// be needed, and it is fetched in step with this one.
  const vertex* coming;

  /// Calls `visit(const vertex*)` for the neighbours below the middle, and for a few more.
  template <class Visit>
  void for_each(Visit visit) const {
    const vertex* at = first;
    do {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < Block; ++i) visit(at + i);
      at += Block;
      if constexpr (Block > 1)
        __builtin_prefetch(coming + (at - first) + vertices_per_line + Block);
    } while (at[-1] < middle);
  }
};

/// One worker's part in the search. For each middle vertex it calls
///
///     tally.mark(low, arc)             for each lower neighbour,
///     tally.expect(high)               for each higher one, some time before
///     tally.search(high, arc, start)   with the `row_start` of its row,
///     tally.unmark(low)                for each lower one again, and
///     tally.finish(middle)
///
/// where `arc` is the neighbour's index in `ordered_rows::targets()`.
class triangle_search {
 public:
  template <class Tally>
  void run(const ordered_rows& rows, range arcs, Tally& tally) {
    list_middles(rows, arcs);
    if (rows.renumbered()) {
      visit_middles<ordered_rows::block>(rows, tally);
    } else {
      visit_middles<1>(rows, tally);
    }
  }

 private:
  // How many higher neighbours ahead a row is fetched; its offset is fetched twice as far ahead.
  static constexpr std::size_t lead = 8;

  struct middle_vertex {
    vertex number;
    std::uint32_t highs;     // how many of `highs_` are its own
    std::uint64_t last_arc;  // of those
  };

  /// Lists the higher neighbours back to back, so that their rows can be fetched well ahead.
  void list_middles(const ordered_rows& rows, range arcs) {
    const auto offsets = rows.offsets();
    const vertex* const targets = rows.targets().data();
    const auto padding = static_cast<vertex>(rows.vertex_count());
    vertex* high = highs_.data();
    middle_vertex* middle = middles_.data();

    auto v = static_cast<vertex>(std::ranges::upper_bound(offsets, arcs.start()) - offsets.begin());
    --v;
    for (std::uint64_t arc = arcs.start(); arc < arcs.stop(); ++v) {
      const std::uint64_t start = arc;
      std::uint64_t stop = std::min<std::uint64_t>(offsets[v + 1], arcs.stop());
      arc = stop;
      if (start == stop || targets[offsets[v]] >= v) continue;
      while (stop > start && targets[stop - 1] == padding) --stop;
      std::uint32_t count = 0;
      for (std::uint64_t at = start; at < stop; ++at) {
        const vertex w = targets[at];
        high[count] = w;
        count += w > v ? 1U : 0U;
      }
      *middle = {.number = v, .highs = count, .last_arc = stop - 1};
      middle += count != 0 ? 1 : 0;
      high += count;
    }
    middle_count_ = static_cast<std::size_t>(middle - middles_.data());
    std::fill_n(high, 2 * lead, 0);
  }

  template <std::size_t Block, class Tally>
  void visit_middles(const ordered_rows& rows, Tally& shared_tally) const {
    // A tally writes bytes, which could alias anything that is not a local.
    Tally tally = shared_tally;
    const std::uint64_t* const offsets = rows.offsets().data();
    const vertex* const targets = rows.targets().data();

    const vertex* high = highs_.data();
    for (const middle_vertex middle : std::span(middles_).first(middle_count_)) {
      const std::uint64_t first = offsets[middle.number];
      std::uint64_t stop = first;
      for (; targets[stop] < middle.number; ++stop) tally.mark(targets[stop], stop);
      for (auto arc = middle.last_arc + 1 - middle.highs; arc <= middle.last_arc; ++arc, ++high) {
        __builtin_prefetch(offsets + high[2 * lead]);
        const vertex* const coming = targets + offsets[high[lead]];
        __builtin_prefetch(coming);
        __builtin_prefetch(coming + vertices_per_line);
        tally.expect(high[lead]);
        tally.search(*high, arc, row_start<Block>{targets + offsets[*high], middle.number, coming});
      }
      for (std::uint64_t arc = first; arc < stop; ++arc) tally.unmark(targets[arc]);
      tally.finish(middle.number);
    }
    shared_tally = tally;
  }

  std::vector<vertex> highs_ = std::vector<vertex>(arcs_per_piece + 2 * lead);
  std::vector<middle_vertex> middles_ = std::vector<middle_vertex>(arcs_per_piece);
  std::size_t middle_count_ = 0;
};

}  // namespace lockstep::graph::triangles
