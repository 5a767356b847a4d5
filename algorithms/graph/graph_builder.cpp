// Edges become compressed rows by a two-level radix sort, with no atomics and no random access to
// main memory. Arcs are first dealt into buckets of neighbouring sources. A bucket is small enough
// to be sorted and rid of duplicates in a core's own cache, and is then a finished run of rows.

#include "graph_builder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "radix_sort.hpp"
#include "scratch_pool.hpp"

namespace lockstep::graph {
namespace {

constexpr std::size_t piece_edges = std::size_t{1} << 15;
// Two copies of a bucket should fit in the L2 cache, and so should one line of every bucket.
constexpr std::uint64_t bucket_arcs = std::uint64_t{1} << 16;
constexpr std::uint64_t most_buckets = 4096;
// Pieces are dealt in groups, each with its own place in every bucket.
constexpr std::size_t most_groups = 256;
constexpr std::size_t slots_ahead = 16;

enum class arcs { forward, backward, both };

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

/// Staged keys set the peak of memory, so they take four bytes where that is enough, or else six.
struct narrow_slot {
  using key_type = std::uint32_t;
  static constexpr unsigned key_bits = 32;
  key_type bits;

  void store(std::uint64_t key) { bits = static_cast<key_type>(key); }
  key_type load() const { return bits; }
};

struct wide_slot {
  using key_type = std::uint64_t;
  static constexpr unsigned key_bits = 48;
  std::array<std::uint16_t, 2> low;
  std::uint16_t high;

  void store(std::uint64_t key) {
    const auto word = static_cast<std::uint32_t>(key);
    std::memcpy(low.data(), &word, sizeof word);
    high = static_cast<std::uint16_t>(key >> 32);
  }
  key_type load() const { return key_type{high} << 32 | std::bit_cast<std::uint32_t>(low); }
};

struct rows {
  adjacency lists;
  std::uint64_t self_loops;
};

template <class Slot>
class row_builder {
 public:
  row_builder(runtime& rt, std::size_t vertices, key_layout layout)
      : rt_(rt), vertices_(vertices), layout_(layout), bucket_start_(layout.buckets + 1) {}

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

    for_each_arc([](std::size_t& count, std::uint64_t) { ++count; });
    std::size_t total = 0;
    for (std::size_t bucket : range(0, buckets)) {
      for (std::size_t group : range(0, groups)) {
        total += std::exchange(places[group * buckets + bucket], total);
      }
      bucket_start_[bucket + 1] = total;
    }
    staged_ = numa_array<Slot>(rt_, total + slots_ahead);
    for_each_arc([slots = staged_.data()](std::size_t& place, std::uint64_t key) {
      // There are more buckets than streams that the hardware can prefetch.
      __builtin_prefetch(slots + place + slots_ahead, 1);
      slots[place++].store(key);
    });
  }

  rows finish() {
    std::vector<std::size_t> row_start(layout_.buckets + 1);
    scratch_pool<std::vector<key_type>> pool;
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
    return {adjacency(std::move(offsets), std::move(targets)), self_loops};
  }

 private:
  using key_type = typename Slot::key_type;

  // The layout and the visitor come by value, so that stores to `places` cannot alias them.
  template <class Visit>
  static void visit_arcs(std::span<const edge> edges, arcs which, key_layout layout,
                         std::size_t* places, Visit visit) {
    if (which != arcs::backward) {
      for (const auto [from, to] : edges) visit(places[layout.bucket(from)], layout.key(from, to));
    }
    if (which != arcs::forward) {
      for (const auto [from, to] : edges) visit(places[layout.bucket(to)], layout.key(to, from));
    }
  }

  std::span<key_type> sort_keys(std::span<key_type> keys, std::span<key_type> spare) const {
    if constexpr (Slot::key_bits > 40) {
      if (layout_.bits() <= 40) return radix_sort<40>(keys, spare);  // a pass fewer
    }
    return radix_sort<Slot::key_bits>(keys, spare);
  }

  /// Leaves the bucket's distinct keys at its front, ascending, and returns how many they are.
  std::size_t sort_bucket(std::size_t bucket, std::vector<key_type>& scratch) {
    const std::size_t count = bucket_start_[bucket + 1] - bucket_start_[bucket];
    if (count == 0) return 0;
    if (scratch.size() < 2 * count) scratch.resize(2 * count);
    Slot* const slots = staged_.data() + bucket_start_[bucket];
    const std::span<key_type> keys(scratch.data(), count);
    std::transform(slots, slots + count, keys.begin(), [](Slot slot) { return slot.load(); });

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

  runtime& rt_;
  std::size_t vertices_;
  key_layout layout_;
  std::vector<std::size_t> bucket_start_;
  numa_array<Slot> staged_;
};

rows build_rows(runtime& rt, std::size_t vertices, edge_pieces& edges, arcs which) {
  const key_layout layout(vertices, edges.edge_count() * (which == arcs::both ? 2 : 1));
  const auto build = [&](auto builder) {
    builder.stage(edges, which);
    if (which != arcs::forward) edges = {};  // only forward rows are followed by others
    return builder.finish();
  };
  return layout.bits() <= narrow_slot::key_bits
             ? build(row_builder<narrow_slot>(rt, vertices, layout))
             : build(row_builder<wide_slot>(rt, vertices, layout));
}

}  // namespace

void edge_pieces::append(std::span<const edge> edges) {
  for (std::size_t start = 0; start < edges.size(); start += piece_edges) {
    pieces.push_back(edges.subspan(start, std::min(piece_edges, edges.size() - start)));
  }
}

std::uint64_t edge_pieces::edge_count() const {
  std::uint64_t count = 0;
  for (const auto& piece : pieces) count += piece.size();
  return count;
}

csr_graph graph_builder::build(runtime& rt, std::size_t vertex_count, edge_pieces edges,
                               direction kind, vertex_names names) {
  const std::uint64_t listed = edges.edge_count();
  csr_graph graph;
  graph.vertex_count_ = vertex_count;
  graph.names_ = std::move(names);
  graph.directed_ = kind == direction::directed;

  rows out = build_rows(rt, vertex_count, edges, graph.directed_ ? arcs::forward : arcs::both);
  if (graph.directed_) graph.in_ = build_rows(rt, vertex_count, edges, arcs::backward).lists;
  graph.out_ = std::move(out.lists);

  const std::uint64_t arc_count = graph.out_.targets().size();
  graph.self_loop_count_ = out.self_loops;
  graph.edge_count_ = graph.directed_ ? arc_count : (arc_count + out.self_loops) / 2;
  graph.merged_duplicates_ = listed - graph.edge_count_;
  return graph;
}

}  // namespace lockstep::graph
