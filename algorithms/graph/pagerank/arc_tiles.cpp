#include "arc_tiles.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <memory>
#include <utility>

namespace lockstep::graph {
namespace {

using word = arc_tiles::word;
constexpr std::size_t longest_run = arc_tiles::longest_run;

// A run of one arc is the worst case. Reserving that much tells every block where it starts
// without a counting pass over the graph.
constexpr std::size_t words_per_arc = 2;

constexpr std::size_t segment_of(vertex source) { return source >> arc_tiles::segment_bits; }

constexpr std::size_t group_index(std::size_t segment, std::size_t run_length) {
  return segment * longest_run + run_length - 1;
}

/// Cuts the rows into blocks of about equal cost, counted in arcs.
class block_cuts {
 public:
  explicit block_cuts(std::span<const std::uint64_t> offsets)
      : offsets_(offsets),
        block_cost_(std::clamp((offsets.back() + least_row_cost * rows()) / wanted_blocks,
                               least_block_cost, most_block_cost)),
        row_cost_(std::max(least_row_cost, (block_cost_ + most_rows - 1) / most_rows)) {}

  std::size_t count() const { return (cost_before(rows()) + block_cost_ - 1) / block_cost_; }

  /// Empty if a hub in an earlier block has used up this block's share.
  range rows_of(std::size_t block) const { return {first_row(block), first_row(block + 1)}; }

 private:
  // Every block pulls all the segments it touches through the cache, so large blocks do less work
  // in all, while small ones keep more cores busy.
  static constexpr std::uint64_t wanted_blocks = 64;
  static constexpr std::uint64_t least_block_cost = 1 << 14;
  static constexpr std::uint64_t most_block_cost = 1 << 21;
  // Updating a vertex takes about as long as four arcs. Rows are charged more where a block could
  // otherwise hold more of them than a word can number.
  static constexpr std::uint64_t least_row_cost = 4;
  static constexpr std::uint64_t most_rows = std::uint64_t{std::numeric_limits<word>::max()} + 1;

  std::size_t rows() const { return offsets_.size() - 1; }
  std::uint64_t cost_before(std::size_t row) const { return offsets_[row] + row_cost_ * row; }

  std::size_t first_row(std::size_t block) const {
    std::size_t low = 0;
    for (std::size_t high = rows(); low < high;) {
      const std::size_t middle = low + (high - low) / 2;
      if (cost_before(middle) < block * block_cost_) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  std::span<const std::uint64_t> offsets_;
  std::uint64_t block_cost_;
  std::uint64_t row_cost_;
};

/// A block's runs in the order of the sparse rows.
class run_list {
 public:
  run_list(const adjacency& in, range rows) : first_arc_(in.offsets()[rows.start()]) {
    const auto offsets = in.offsets();
    const vertex* const sources = in.targets().data() + first_arc_;
    const std::uint64_t arcs = offsets[rows.stop()] - first_arc_;
    starts_ = std::make_unique_for_overwrite<std::uint64_t[]>(arcs + 1);
    std::uint64_t* next = starts_.get();
    for (std::uint64_t arc = 0; const std::size_t row : range(0, rows.size())) {
      const std::uint64_t stop = offsets[rows.start() + row + 1] - first_arc_;
      if (arc == stop) continue;
      if (const std::size_t only = segment_of(sources[arc]);
          only == segment_of(sources[stop - 1])) {
        *next++ = pack(std::exchange(arc, stop), only, row);
        continue;
      }
      // Where a segment ends cannot be predicted, so every arc is written and only some are kept.
      for (std::size_t previous = SIZE_MAX; arc < stop; ++arc) {
        const std::size_t segment = segment_of(sources[arc]);
        *next = pack(arc, segment, row);
        next += segment != std::exchange(previous, segment) ? 1 : 0;
      }
    }
    *next = pack(arcs, 0, 0);
    count_ = static_cast<std::size_t>(next - starts_.get());
  }

  /// Calls `visit(row in block, first arc, length, group's index)` for each run.
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t i = 0; i < count_; ++i) {
      const auto row = static_cast<word>(starts_[i]);
      const std::size_t segment = starts_[i] >> row_bits & ((1U << index_bits) - 1);
      const std::uint64_t stop = arc_of(starts_[i + 1]);
      std::uint64_t arc = arc_of(starts_[i]);
      for (; stop - arc > longest_run; arc += longest_run) {
        visit(row, first_arc_ + arc, longest_run, group_index(segment, longest_run));
      }
      visit(row, first_arc_ + arc, stop - arc, group_index(segment, stop - arc));
    }
  }

 private:
  // That leaves 33 bits for the arc, and a block has little more than one row's 2^31.
  static constexpr int row_bits = std::numeric_limits<word>::digits;
  static constexpr int index_bits = std::bit_width(segment_of(max_vertices));
  static std::uint64_t pack(std::uint64_t arc, std::size_t segment, std::size_t row) {
    return (arc << index_bits | segment) << row_bits | row;
  }
  static std::uint64_t arc_of(std::uint64_t packed) { return packed >> (index_bits + row_bits); }

  std::uint64_t first_arc_;
  std::unique_ptr<std::uint64_t[]> starts_;  // where each row enters each segment, then the end
  std::size_t count_ = 0;
};

/// The part of a group's storage that is still to be filled.
struct group_space {
  word* next = nullptr;
  word* end = nullptr;

  /// Appends a run of the first `length` of `sources`.
  void append(word row, std::span<const vertex> sources, std::size_t length) {
    *next++ = row;
    // Copying a longest run is a few vector instructions and no loop; the next run overwrites the
    // excess.
    if (end - next >= std::ptrdiff_t{longest_run} && sources.size() >= longest_run) {
      for (std::size_t i = 0; i < longest_run; ++i) next[i] = static_cast<word>(sources[i]);
    } else {
      for (std::size_t i = 0; i < length; ++i) next[i] = static_cast<word>(sources[i]);
    }
    next += length;
  }
};

/// Writes the runs of `rows` to `words`, in a stable counting sort by group.
std::vector<arc_tiles::group> lay_out(const adjacency& in, range rows, word* words) {
  const auto sources = in.targets();
  const std::size_t segments = ((in.offsets().size() - 1) >> arc_tiles::segment_bits) + 1;
  const run_list runs(in, rows);

  std::vector<std::uint32_t> counts(segments * longest_run);
  runs.for_each([&](word, std::uint64_t, std::size_t, std::size_t group) { ++counts[group]; });

  std::vector<arc_tiles::group> groups;
  std::vector<group_space> spaces(counts.size());
  for (std::size_t g = 0; g < counts.size(); ++g) {
    if (counts[g] == 0) continue;
    const std::size_t length = g % longest_run + 1;
    groups.push_back({.runs = counts[g],
                      .segment = static_cast<std::uint16_t>(g / longest_run),
                      .run_length = static_cast<std::uint16_t>(length)});
    spaces[g] = {.next = words, .end = words + counts[g] * (1 + length)};
    words = spaces[g].end;
  }

  runs.for_each([&](word row, std::uint64_t arc, std::size_t length, std::size_t group) {
    spaces[group].append(row, sources.subspan(arc), length);
  });
  return groups;
}

}  // namespace

arc_tiles::arc_tiles(runtime& rt, const adjacency& in)
    : words_(rt, words_per_arc * in.targets().size(), {.pages = page_placement::on_demand}) {
  const block_cuts cuts(in.offsets());
  blocks_.resize(cuts.count());
  const auto build = [&](range indexes) {
    for (const std::size_t b : indexes) {
      const range rows = cuts.rows_of(b);
      word* const words = words_.data() + words_per_arc * in.offsets()[rows.start()];
      blocks_[b] = {.rows = rows, .groups = lay_out(in, rows, words), .words = words};
    }
  };
  rt.for_each(blocks_.size(), build, {.grain = 1});
}

template <class Real>
void arrange_by_run(const adjacency& in, const arc_tiles::block& block,
                    std::span<const Real> by_row, Real* by_run) {
  if (block.groups.empty()) return;
  struct space {
    Real* next = nullptr;
    Real* end = nullptr;
  };
  std::vector<space> spaces((block.groups.back().segment + 1U) * longest_run);
  for (const arc_tiles::group& group : block.groups) {
    Real* const end = by_run + std::size_t{group.runs} * group.run_length;
    spaces[group_index(group.segment, group.run_length)] = {std::exchange(by_run, end), end};
  }

  const std::uint64_t first_arc = in.offsets()[block.rows.start()];
  const run_list runs(in, block.rows);
  runs.for_each([&](word, std::uint64_t arc, std::size_t length, std::size_t group) {
    auto& [next, end] = spaces[group];
    const auto values = by_row.subspan(arc - first_arc);
    // As in `group_space::append`, a copy of fixed length needs no loop.
    if (end - next >= std::ptrdiff_t{longest_run} && values.size() >= longest_run) {
      std::memcpy(next, values.data(), longest_run * sizeof(Real));
    } else {
      std::copy_n(values.data(), length, next);
    }
    next += length;
  });
}

template void arrange_by_run(const adjacency&, const arc_tiles::block&, std::span<const float>,
                             float*);
template void arrange_by_run(const adjacency&, const arc_tiles::block&, std::span<const double>,
                             double*);

}  // namespace lockstep::graph
