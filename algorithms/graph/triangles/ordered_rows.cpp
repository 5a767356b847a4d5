// Vertices are sorted by degree only roughly, into tiers, and keep their order inside a tier. So
// one counting pass by tier turns a sorted row of the graph into a sorted row of new numbers.

#include "ordered_rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

namespace lockstep::graph::triangles {
namespace {

using tier = std::uint8_t;
constexpr std::size_t most_tiers = 64;

/// Two tiers for each doubling of a degree below 2^32, the largest degrees first.
tier tier_of(std::uint64_t degree) {
  const auto shift = static_cast<unsigned>(std::bit_width(degree >> 2U));
  return static_cast<tier>(most_tiers - 1 - 2 * std::size_t{shift} - (degree >> shift));
}

/// No less than the distinct neighbours of `v`, and no more than twice as many.
std::uint64_t degree_bound(const csr_graph& graph, std::size_t v) {
  const auto at = static_cast<vertex>(v);
  return graph.out().degree(at) + (graph.directed() ? graph.in().degree(at) : 0);
}

std::uint64_t padded(std::uint64_t length) {
  return (length + ordered_rows::block - 1) / ordered_rows::block * ordered_rows::block;
}

/// A search in any order takes fewer steps than the sum of the squared degrees, and in the best
/// order not much fewer than if all degrees were equal.
bool worth_renumbering(runtime& rt, const adjacency& rows) {
  // What renumbering costs for each arc, in units of that sum.
  constexpr double price = 64;
  const std::size_t n = rows.offsets().size() - 1;
  const double squares = rt.reduce(n, 0.0, sum, [&](range chunk) {
    std::uint64_t total = 0;
    for (const std::size_t v : chunk) {
      const std::uint64_t degree = rows.degree(static_cast<vertex>(v));
      // The cap keeps a chunk's sum in 64 bits, and is more than any graph may have unordered.
      total = std::min(total + degree * degree, std::uint64_t{1} << 62U);
    }
    return static_cast<double>(total);
  });
  const auto arcs = static_cast<double>(rows.targets().size());
  return arcs != 0 && squares > arcs * (2 * arcs / static_cast<double>(n) + price);
}

struct numbering {
  numa_array<tier> tiers;
  numa_array<vertex> numbers;
  numa_array<std::uint64_t> offsets;  // of the padded rows, by new number
  std::size_t first_tier = most_tiers;
};

/// A stable counting sort of the vertices by tier.
numbering number_by_tier(runtime& rt, const csr_graph& graph) {
  struct position {
    vertex number = 0;
    std::uint64_t offset = 0;
  };
  constexpr std::size_t grain = 1 << 14;  // large beside a chunk's counters
  const std::size_t n = graph.vertex_count();
  numbering made{.tiers = {rt, n, {.pages = page_placement::interleaved}},
                 .numbers = {rt, n, {.pages = page_placement::interleaved}},
                 .offsets = {rt, n + 1, {.pages = page_placement::interleaved}}};
  std::vector<std::array<position, most_tiers>> positions((n + grain - 1) / grain);

  const auto measure = [&](range chunk) {
    for (const std::size_t v : chunk) {
      const std::uint64_t degree = degree_bound(graph, v);
      made.tiers[v] = tier_of(degree);
      position& size = positions[chunk.start() / grain][made.tiers[v]];
      ++size.number;
      size.offset += padded(degree);
    }
  };
  rt.for_each(n, measure, {.grain = grain});

  position next;
  for (std::size_t t = 0; t < most_tiers; ++t) {
    if (next.number == 0) made.first_tier = t;
    for (auto& of_chunk : positions) {
      const position size = std::exchange(of_chunk[t], next);
      next = {next.number + size.number, next.offset + size.offset};
    }
  }
  made.offsets[n] = next.offset;

  const auto place = [&](range chunk) {
    for (const std::size_t v : chunk) {
      position& at = positions[chunk.start() / grain][made.tiers[v]];
      made.numbers[v] = at.number;
      made.offsets[at.number++] = at.offset;
      at.offset += padded(degree_bound(graph, v));
    }
  };
  rt.for_each(n, place, {.grain = grain});
  return made;
}

/// The union of a vertex's in- and out-neighbours.
class both_directions {
 public:
  std::span<const vertex> merge(std::span<const vertex> in, std::span<const vertex> out) {
    if (merged_.size() < in.size() + out.size()) {
      merged_.resize(in.size() + out.size());
      arc_counts_.resize(merged_.size());
    }
    vertex* const merged = merged_.data();
    std::uint8_t* const counts = arc_counts_.data();
    std::size_t i = 0;
    std::size_t o = 0;
    std::size_t size = 0;
    for (; i < in.size() && o < out.size(); ++size) {
      const vertex a = in[i];
      const vertex b = out[o];
      merged[size] = std::min(a, b);
      counts[size] = a == b ? 2 : 1;
      i += static_cast<std::size_t>(a <= b);
      o += static_cast<std::size_t>(b <= a);
    }
    const auto rest = i < in.size() ? in.subspan(i) : out.subspan(o);
    std::ranges::copy(rest, merged + size);
    std::fill_n(counts + size, rest.size(), 1);
    return {merged, size + rest.size()};
  }

  std::uint8_t arc_count(std::size_t i) const { return arc_counts_[i]; }

 private:
  std::vector<vertex> merged_;
  std::vector<std::uint8_t> arc_counts_;
};

/// Calls `place(i, position)` with the position of each `row[i]` once the row is renumbered.
template <class Place>
void sort_by_tier(std::span<const vertex> row, const numbering& order, Place place) {
  const tier* const tiers = order.tiers.data();
  std::array<std::uint32_t, most_tiers> next{};
  for (const vertex& w : row) {
    __builtin_prefetch(&w + 256);  // random reads hold back the hardware's own prefetcher
    ++next[tiers[w]];
    __builtin_prefetch(&order.numbers[w]);
  }
  std::uint32_t total = 0;
  for (std::size_t t = order.first_tier; t < most_tiers; ++t) {
    total += std::exchange(next[t], total);
  }
  for (std::size_t i = 0; i < row.size(); ++i) place(i, next[tiers[row[i]]]++);
}

}  // namespace

ordered_rows::ordered_rows(runtime& rt, const csr_graph& graph, two_way pairs)
    : offsets_(graph.out().offsets()), targets_(graph.out().targets()) {
  if (targets_.empty() || (!graph.directed() && !worth_renumbering(rt, graph.out()))) return;

  const std::size_t n = graph.vertex_count();
  numbering order = number_by_tier(rt, graph);
  own_targets_ = {rt, order.offsets[n], {.pages = page_placement::interleaved}};
  if (graph.directed() && pairs == two_way::record) {
    arc_counts_ = {rt, order.offsets[n], {.pages = page_placement::interleaved}};
  }

  const auto copy_rows = [&](range chunk) {
    both_directions both;
    for (const std::size_t v : chunk) {
      auto row = graph.out().neighbours(static_cast<vertex>(v));
      if (graph.directed()) row = both.merge(graph.in().neighbours(static_cast<vertex>(v)), row);
      if (row.empty()) continue;
      const std::uint64_t first = order.offsets[order.numbers[v]];
      vertex* const copy = &own_targets_[first];
      std::uint8_t* const counts = arc_counts_.empty() ? nullptr : &arc_counts_[first];
      sort_by_tier(row, order, [&](std::size_t i, std::size_t position) {
        copy[position] = order.numbers[row[i]];
        if (counts != nullptr) counts[position] = both.arc_count(i);
      });
      std::fill(copy + row.size(), copy + padded(degree_bound(graph, v)), static_cast<vertex>(n));
    }
  };
  const auto cost_before = [&](std::size_t v) {
    return graph.out().offsets()[v] + graph.in().offsets()[v] + block * v;
  };
  rt.for_each(n, copy_rows, {.cost_before = cost_before});

  numbers_ = std::move(order.numbers);
  own_offsets_ = std::move(order.offsets);
  offsets_ = own_offsets_;
  targets_ = own_targets_;
}

}  // namespace lockstep::graph::triangles
