// Counts triangles: ordered_rows.hpp numbers the vertices, and search.hpp meets each triangle once.
// A graph of short rows needs neither.

#include <cstdint>

#include <lockstep/graph/triangles.hpp>

#include "../scratch_pool.hpp"
#include "merge_search.hpp"
#include "ordered_rows.hpp"
#include "search.hpp"

namespace lockstep::graph {
namespace triangles {
namespace {

struct counter {
  std::uint8_t* marks;
  std::uint64_t found = 0;

  void mark(vertex low, std::uint64_t /*arc*/) const { marks[low] = 1; }
  void unmark(vertex low) const { marks[low] = 0; }
  void expect(vertex /*high*/) const {}
  void finish(vertex /*middle*/) const {}

  template <class Start>
  void search(vertex /*high*/, std::uint64_t /*arc*/, Start start) {
    start.for_each([&](const vertex* low) { found += marks[*low]; });
  }
};

struct counting_scratch {
  triangle_search search;
  numa_array<std::uint8_t> marks;
};

}  // namespace
}  // namespace triangles

std::uint64_t count_triangles(runtime& rt, const csr_graph& graph) {
  using namespace triangles;
  if (suits_merging(rt, graph)) {
    return rt.reduce(graph.vertex_count(), 0, sum, [&](range highs) {
      std::uint64_t found = 0;
      merge_search(graph.out(), highs, [&](vertex, vertex, vertex) { ++found; });
      return found;
    });
  }

  const ordered_rows rows(rt, graph, ordered_rows::two_way::ignore);

  scratch_pool<counting_scratch> pool;
  const auto count_piece = [&](range arcs) {
    counter tally{};
    pool.with([&](counting_scratch& own) {
      if (own.marks.empty()) {
        own.marks = {rt, rows.vertex_count() + 1, {.pages = page_placement::on_demand}};
      }
      tally.marks = own.marks.data();
      own.search.run(rows, arcs, tally);
    });
    return tally.found;
  };
  return rt.reduce(rows.targets().size(), 0, sum, count_piece, {.grain = arcs_per_piece});
}

}  // namespace lockstep::graph
