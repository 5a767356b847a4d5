// Edges become compressed rows by a two-level radix sort, with no atomics and no random access to
// main memory. Arcs are first dealt into buckets of neighbouring sources. A bucket is small enough
// to be sorted and rid of duplicates in a core's own cache, and is then a finished run of rows.

#include "row_builder.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>
#include <type_traits>
#include <utility>

#include "arc_slots.hpp"
#include "radix_sort.hpp"
#include "scratch_pool.hpp"

namespace lockstep::graph {
namespace {

constexpr std::size_t piece_edges = std::size_t{1} << 15;
// Two copies of a bucket should fit in the L2 cache, and so should one line of every bucket.
constexpr std::uint64_t bucket_arcs = std::uint64_t{1} << 16;
constexpr std::uint64_t most_buckets = 4096;
// Beyond that, more buckets cost some time, but are worth it if they keep the keys narrow.
constexpr std::uint64_t most_narrow_buckets = 16'384;
// Pieces are dealt in groups, each with its own place in every bucket.
constexpr std::size_t most_groups = 256;
constexpr std::size_t slots_ahead = 16;

/// An arc's sort key is its source's index within the bucket, above its target.
struct key_layout {
  unsigned target_bits;
  unsigned source_bits;
  std::size_t buckets;

  key_layout(std::size_t vertices, std::uint64_t arc_count)
      : target_bits(static_cast<unsigned>(std::bit_width(std::max<std::size_t>(vertices, 1) - 1))) {
    const std::uint64_t wanted =
        std::clamp<std::uint64_t>(arc_count / bucket_arcs, 1, most_buckets);
    source_bits = std::min(static_cast<unsigned>(std::bit_width(vertices / wanted / 2)), 16U);
    const unsigned narrow_bits = narrow_slot::key_bits - target_bits;
    if (vertices >> narrow_bits <= most_narrow_buckets) {
      source_bits = std::min(source_bits, narrow_bits);
    }
    buckets = (vertices + (std::size_t{1} << source_bits) - 1) >> source_bits;
  }

  unsigned bits() const { return source_bits + target_bits; }
  std::size_t bucket(vertex source) const { return source >> source_bits; }
  std::uint64_t key(vertex source, vertex target) const {
    return std::uint64_t{source & ((vertex{1} << source_bits) - 1)} << target_bits | target;
  }
  std::size_t source_in_bucket(std::uint64_t key) const { return key >> target_bits; }
  vertex target(std::uint64_t key) const {
    return static_cast<vertex>(key) & ((vertex{1} << target_bits) - 1);
  }
};

template <class Slot>
class row_builder {
 public:
  row_builder(runtime& rt, std::size_t vertices, key_layout layout, merging rule)
      : rt_(rt),
        vertices_(vertices),
        layout_(layout),
        rule_(rule),
        bucket_start_(layout.buckets + 1),
        others_(layout.buckets) {}

  /// Deals the arcs into buckets. The edges are not needed afterwards.
  void stage(const edge_pieces& edges, arcs which) {
    const std::size_t pieces = edges.pieces.size();
    const std::size_t groups = std::min(pieces, most_groups);
    const std::size_t buckets = layout_.buckets;
    numa_array<std::size_t> places(rt_, groups * buckets);

    const auto for_each_arc = [&](auto visit) {
      rt_.for_each(
          groups,
          [&](range chunk) {
            const std::size_t group = chunk.start();
            for (std::size_t p : range(pieces * group / groups, pieces * (group + 1) / groups)) {
              visit_arcs(edges.pieces[p], which, layout_, &places[group * buckets], visit);
            }
          },
          {.grain = 1});
    };

    for_each_arc([](std::size_t& count, std::uint64_t, double) { ++count; });
    std::size_t total = 0;
    for (std::size_t bucket : range(0, buckets)) {
      for (std::size_t group : range(0, groups)) {
        total += std::exchange(places[group * buckets + bucket], total);
      }
      bucket_start_[bucket + 1] = total;
    }
    staged_ = numa_array<Slot>(rt_, total + slots_ahead);
    for_each_arc([slots = staged_.data()](std::size_t& place, std::uint64_t key, double weight) {
      // There are more buckets than streams that the hardware can prefetch.
      __builtin_prefetch(slots + place + slots_ahead, 1);
      if constexpr (Slot::weighted) slots[place].store_weight(weight);
      slots[place++].store(key);
    });
  }

  built_rows finish() {
    std::vector<std::size_t> row_start(layout_.buckets + 1);
    scratch_pool<std::vector<sorted_type>> pool;
    rt_.for_each(
        layout_.buckets,
        [&](range chunk) {
          const std::size_t bucket = chunk.start();
          pool.with([&](auto& keys) { row_start[bucket + 1] = sort_bucket(bucket, keys); });
        },
        {.grain = 1});
    std::partial_sum(row_start.begin(), row_start.end(), row_start.begin());

    numa_array<std::uint64_t> offsets(rt_, vertices_ + 1);
    numa_array<vertex> targets(rt_, row_start.back());
    const std::uint64_t self_loops =
        rt_.reduce(layout_.buckets, std::uint64_t{0}, sum,
                   [&](range chunk) {
                     const std::size_t bucket = chunk.start();
                     return write_rows(bucket, {row_start[bucket], row_start[bucket + 1]},
                                       offsets.data(), targets.data());
                   },
                   {.grain = 1});
    rows lists{detail::shared_array<std::uint64_t>::adopt(std::move(offsets)),
               detail::shared_array<vertex>::adopt(std::move(targets))};
    if constexpr (Slot::weighted) {
      if (needs_doubles_) {
        lists.wide_weights = collect_weights<double>(row_start);
      } else {
        lists.narrow_weights = collect_weights<float>(row_start);
      }
      std::vector<other_weight> others;
      for (std::size_t bucket : range(0, layout_.buckets)) {
        for (const auto [arc, weight] : others_[bucket]) {
          others.push_back({row_start[bucket] + arc, weight});
        }
      }
      lists.other_weights = detail::shared_array<other_weight>::adopt(std::move(others));
    }
    return {std::move(lists), self_loops};
  }

 private:
  using key_type = typename Slot::key_type;
  using sorted_type = std::conditional_t<Slot::weighted, Slot, key_type>;

  // The layout and the visitor come by value, so that stores to `places` cannot alias them.
  template <class Visit>
  static void visit_arcs(edge_pieces::piece piece, arcs which, key_layout layout,
                         std::size_t* places, Visit visit) {
    const auto visit_arc = [&](vertex source, vertex target, std::size_t i) {
      visit(places[layout.bucket(source)], layout.key(source, target),
            Slot::weighted ? piece.weights[i] : 1);
    };
    const range all(0, piece.edges.size());
    if (which != arcs::backward) {
      for (std::size_t i : all) visit_arc(piece.edges[i].from, piece.edges[i].to, i);
    }
    if (which == arcs::forward) return;
    for (std::size_t i : all) {
      const auto [from, to] = piece.edges[i];
      // An undirected self-loop is one arc, whose weight must not be added twice.
      if (!Slot::weighted || which != arcs::both || from != to) visit_arc(to, from, i);
    }
  }

  template <class... Number>
  std::span<sorted_type> sort_keys(std::span<sorted_type> keys, std::span<sorted_type> spare,
                                   Number... number) const {
    if (sort_small_groups<sorted_type>(keys, spare, layout_.target_bits,
                                       std::size_t{1} << layout_.source_bits, number...)) {
      return spare;
    }
    if constexpr (Slot::key_bits > 40) {
      if (layout_.bits() <= 40) return radix_sort<40>(keys, spare, number...);  // a pass fewer
    }
    return radix_sort<Slot::key_bits>(keys, spare, number...);
  }

  /// Leaves the bucket's distinct keys at its front, ascending, and returns how many they are.
  std::size_t sort_bucket(std::size_t bucket, std::vector<sorted_type>& scratch) {
    const std::span<Slot> slots(staged_.data() + bucket_start_[bucket],
                                staged_.data() + bucket_start_[bucket + 1]);
    if (slots.empty()) return 0;
    if constexpr (Slot::weighted) {
      return sort_weighted(slots, scratch, others_[bucket]);
    } else {
      return sort_plain(slots, scratch);
    }
  }

  std::size_t sort_weighted(std::span<Slot> slots, std::vector<Slot>& scratch,
                            std::vector<other_weight>& others) {
    if (scratch.size() < slots.size()) scratch.resize(slots.size());
    const std::span<Slot> sorted =
        sort_keys(slots, {scratch.data(), slots.size()}, [](Slot slot) { return slot.load(); });
    std::size_t kept = 0;
    bool fit_floats = true;
    for (std::size_t first = 0, last = 0; first < sorted.size(); first = last) {
      while (last < sorted.size() && sorted[last].load() == sorted[first].load()) ++last;
      const std::span<Slot> copies = sorted.subspan(first, last - first);
      auto [weight, other] = sum_and_least(copies);
      if (rule_ == merging::min) std::swap(weight, other);
      if (copies.size() > 1) others.push_back({kept, other});
      slots[kept].store(sorted[first].load());
      slots[kept++].store_weight(weight);
      fit_floats &= fits_float(weight);
    }
    if (!fit_floats) needs_doubles_ = true;
    return kept;
  }

  std::size_t sort_plain(std::span<Slot> slots, std::vector<key_type>& scratch) const {
    const std::size_t count = slots.size();
    if (scratch.size() < 2 * count) scratch.resize(2 * count);
    const std::span<key_type> keys(scratch.data(), count);
    std::ranges::transform(slots, keys.begin(), [](Slot slot) { return slot.load(); });

    const std::span<key_type> sorted = sort_keys(keys, {scratch.data() + count, count});
    std::size_t kept = 0;
    key_type previous = ~sorted.front();
    for (const key_type key : sorted) {
      slots[kept].store(key);
      kept += key != std::exchange(previous, key) ? 1U : 0U;
    }
    return kept;
  }

  /// Unpacks a sorted bucket into the rows at `place`, and returns its number of self-loops.
  std::uint64_t write_rows(std::size_t bucket, range place, std::uint64_t* offsets,
                           vertex* targets) const {
    const key_layout layout = layout_;
    const std::size_t first = bucket << layout.source_bits;
    const std::size_t last = std::min(vertices_, (bucket + 1) << layout.source_bits);
    const Slot* slot = staged_.data() + bucket_start_[bucket];
    std::uint64_t self_loops = 0;
    for (std::size_t arc : place) {
      const key_type key = (slot++)->load();
      const std::size_t source = first + layout.source_in_bucket(key);
      targets[arc] = layout.target(key);
      offsets[source + 1] = arc + 1;
      self_loops += source == layout.target(key) ? 1U : 0U;
    }
    // A row without arcs ends where the one before it did.
    std::uint64_t end = place.start();
    for (std::size_t v : range(first, last)) offsets[v + 1] = end = std::max(end, offsets[v + 1]);
    return self_loops;
  }

  template <class Weight>
  detail::shared_array<Weight> collect_weights(const std::vector<std::size_t>& row_start) const {
    numa_array<Weight> weights(rt_, row_start.back());
    rt_.for_each(layout_.buckets, [&](range chunk) {
      for (std::size_t bucket : chunk) {
        const Slot* slot = staged_.data() + bucket_start_[bucket];
        for (std::size_t arc : range(row_start[bucket], row_start[bucket + 1])) {
          weights[arc] = static_cast<Weight>((slot++)->weight());
        }
      }
    });
    return detail::shared_array<Weight>::adopt(std::move(weights));
  }

  runtime& rt_;
  std::size_t vertices_;
  key_layout layout_;
  merging rule_;
  std::atomic<bool> needs_doubles_ = false;
  std::vector<std::size_t> bucket_start_;
  std::vector<std::vector<other_weight>> others_;  ///< With arcs counted from the bucket's first.
  numa_array<Slot> staged_;
};

}  // namespace

void edge_pieces::append(std::span<const edge> edges, std::span<const double> weights) {
  for (std::size_t start = 0; start < edges.size(); start += piece_edges) {
    const std::size_t count = std::min(piece_edges, edges.size() - start);
    pieces.push_back(
        {edges.subspan(start, count), weights.empty() ? weights : weights.subspan(start, count)});
  }
}

std::uint64_t edge_pieces::edge_count() const {
  std::uint64_t count = 0;
  for (const piece& each : pieces) count += each.edges.size();
  return count;
}

built_rows build_rows(runtime& rt, std::size_t vertices, edge_pieces& edges, arcs which) {
  const key_layout layout(vertices, edges.edge_count() * (which == arcs::both ? 2 : 1));
  const auto build = [&]<class Slot>(Slot) {
    row_builder<Slot> builder(rt, vertices, layout, edges.merged_by.value_or(merging::sum));
    builder.stage(edges, which);
    if (which != arcs::forward) edges = {};
    return builder.finish();
  };
  const bool narrow = layout.bits() <= narrow_slot::key_bits;
  if (!edges.merged_by) return narrow ? build(narrow_slot{}) : build(wide_slot{});
  return narrow ? build(weighted_slot<narrow_slot>{}) : build(weighted_slot<wide_slot>{});
}

}  // namespace lockstep::graph
