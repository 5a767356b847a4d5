// The local clustering coefficient (Watts and Strogatz, 1998). An arc between two neighbours of a
// vertex is a side of a triangle. So the search that counts triangles meets each one once, and
// credits every corner with the arcs of the opposite side. Credits are integers, whose sum does not
// depend on who found what.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include <lockstep/graph/triangles.hpp>

#include "../scratch_pool.hpp"
#include "merge_search.hpp"
#include "ordered_rows.hpp"
#include "search.hpp"

namespace lockstep::graph {
namespace triangles {
namespace {

/// All workers credit the vertices of the largest degrees all the time, so each keeps its own
/// credits for this many. More would pass fewer cache lines between cores, and take more memory.
constexpr std::size_t most_private_credits = 1 << 18;

/// What a low vertex earns from one middle vertex in one piece of the search.
using pending_credit = std::uint16_t;
static_assert(2 * arcs_per_piece <= std::numeric_limits<pending_credit>::max());

/// Relaxed: credits are read only after the loop has ended.
void add_shared(std::uint64_t& credit, std::uint64_t arcs) {
  std::atomic_ref(credit).fetch_add(arcs, std::memory_order_relaxed);
}

struct crediting_scratch {
  triangle_search search;
  numa_array<std::uint8_t> marks;  // the arcs between a low vertex and the middle one
  numa_array<pending_credit> pending;
  numa_array<const vertex*> hits;  // only as much is touched as one search finds
  numa_array<std::uint64_t> credits;

  void allocate(runtime& rt, const ordered_rows& rows) {
    const std::size_t n = rows.vertex_count();
    const array_options lazily{.pages = page_placement::on_demand};
    marks = {rt, n + 1, lazily};
    pending = {rt, n, lazily};
    hits = {rt, n, lazily};
    if (rows.renumbered()) credits = {rt, std::min(n, most_private_credits), lazily};
  }
};

/// An undirected edge is credited as one arc here, and doubled at the end.
template <bool Directed>
class creditor {
 public:
  creditor(const ordered_rows& rows, crediting_scratch& own, std::uint64_t* shared_credits)
      : targets_(rows.targets().data()),
        arc_counts_(rows.arc_counts().data()),
        marks_(own.marks.data()),
        pending_(own.pending.data()),
        hits_(own.hits.data()),
        private_credits_(own.credits),
        shared_credits_(shared_credits) {}

  void mark(vertex low, std::uint64_t arc) { marks_[low] = arcs_at(arc); }

  void expect(vertex high) const {
    if (high < private_credits_.size()) __builtin_prefetch(&private_credits_[high], 1);
  }

  template <class Start>
  void search(vertex high, std::uint64_t arc, Start start) {
    if constexpr (Directed) {
      const std::uint8_t* const coming = arc_counts_ + (start.coming - targets_);
      for (const int byte : {0, 64, 128, 192}) __builtin_prefetch(coming + byte);
    }
    // Whether a vertex is marked cannot be predicted, so all are written and only some are kept.
    std::size_t count = 0;
    start.for_each([&](const vertex* low) {
      hits_[count] = low;
      count += Directed ? (marks_[*low] + 1U) / 2 : marks_[*low];
    });
    if (count == 0) return;

    const std::uint8_t middle_to_high = arcs_at(arc);
    std::uint64_t of_high = 0;
    for (const vertex* low : std::span(hits_, count)) {
      pending_[*low] = static_cast<pending_credit>(pending_[*low] + middle_to_high);
      of_middle_ += arcs_at(static_cast<std::uint64_t>(low - targets_));
      of_high += Directed ? marks_[*low] : 1U;
    }
    credit(high, of_high);
  }

  void unmark(vertex low) {
    marks_[low] = 0;
    if (of_middle_ != 0) credit(low, std::exchange(pending_[low], 0));
  }

  void finish(vertex middle) { credit(middle, std::exchange(of_middle_, 0)); }

 private:
  std::uint8_t arcs_at(std::uint64_t arc) const { return Directed ? arc_counts_[arc] : 1; }

  void credit(vertex v, std::uint64_t arcs) {
    if (v < private_credits_.size()) {
      private_credits_[v] += arcs;
    } else if (arcs != 0) {
      add_shared(shared_credits_[v], arcs);
    }
  }

  const vertex* targets_;
  const std::uint8_t* arc_counts_;
  std::uint8_t* marks_;
  pending_credit* pending_;
  const vertex** hits_;
  std::span<std::uint64_t> private_credits_;
  std::uint64_t* shared_credits_;
  std::uint64_t of_middle_ = 0;
};

/// By the rows' numbers.
template <bool Directed>
numa_array<std::uint64_t> credit_corners(runtime& rt, const ordered_rows& rows) {
  numa_array<std::uint64_t> credits(rt, rows.vertex_count());
  scratch_pool<crediting_scratch> pool;
  const auto search_piece = [&](range arcs) {
    pool.with([&](crediting_scratch& own) {
      if (own.marks.empty()) own.allocate(rt, rows);
      creditor<Directed> tally(rows, own, credits.data());
      own.search.run(rows, arcs, tally);
    });
  };
  rt.for_each(rows.targets().size(), search_piece, {.grain = arcs_per_piece});

  if (rows.renumbered()) {
    rt.for_each(std::min(credits.size(), most_private_credits), [&](range chunk) {
      for (const auto& own : pool.all()) {
        for (const std::size_t v : chunk) credits[v] += own->credits[v];
      }
    });
  }
  return credits;
}

numa_array<std::uint64_t> credit_by_merging(runtime& rt, const csr_graph& graph) {
  numa_array<std::uint64_t> credits(rt, graph.vertex_count());
  rt.for_each(graph.vertex_count(), [&](range highs) {
    merge_search(graph.out(), highs, [&](vertex low, vertex middle, vertex high) {
      for (const vertex corner : {low, middle, high}) add_shared(credits[corner], 1);
    });
  });
  return credits;
}

/// The row's vertices, without the padding and `v` itself.
std::size_t neighbour_count(const ordered_rows& rows, vertex v) {
  const auto first = rows.targets().begin() + static_cast<std::ptrdiff_t>(rows.offsets()[v]);
  auto stop = rows.targets().begin() + static_cast<std::ptrdiff_t>(rows.offsets()[v + 1]);
  while (stop != first && stop[-1] == rows.vertex_count()) --stop;
  return static_cast<std::size_t>(stop - first) - (std::binary_search(first, stop, v) ? 1 : 0);
}

}  // namespace
}  // namespace triangles

numa_array<double> lcc(runtime& rt, const csr_graph& graph) {
  using namespace triangles;
  const ordered_rows rows(rt, graph, ordered_rows::two_way::record);
  const numa_array<std::uint64_t> credits = suits_merging(rt, graph) ? credit_by_merging(rt, graph)
                                            : graph.directed() ? credit_corners<true>(rt, rows)
                                                               : credit_corners<false>(rt, rows);
  const std::uint64_t arcs_per_credit = graph.directed() ? 1 : 2;

  numa_array<double> coefficients(rt, graph.vertex_count());
  rt.for_each(graph.vertex_count(), [&](range chunk) {
    for (const std::size_t v : chunk) {
      const vertex number = rows.number_of(static_cast<vertex>(v));
      if (credits[number] == 0) continue;
      const std::uint64_t k = neighbour_count(rows, number);
      coefficients[v] =
          static_cast<double>(arcs_per_credit * credits[number]) / static_cast<double>(k * (k - 1));
    }
  });
  return coefficients;
}

}  // namespace lockstep::graph
