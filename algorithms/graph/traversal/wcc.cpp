// Weakly connected components by sampling and finishing, as in Afforest (Sutton, Ben-Nun and Barak,
// "Optimizing Parallel Graph Connectivity Computation via Subgraph Sampling", 2018). Most graphs
// have one giant component, and a few of the arcs are enough to join most of it into one tree. Arcs
// inside that tree can add nothing, so only the vertices outside it look at all of theirs.
//
// In a small world a search from a hub finds the giant soonest. Elsewhere each vertex joins two of
// its neighbours.

#include <algorithm>
#include <atomic>
#include <numeric>
#include <optional>
#include <vector>

#include <lockstep/graph/frontier.hpp>
#include <lockstep/graph/wcc.hpp>

#include "batches.hpp"
#include "forest.hpp"
#include "sample.hpp"

namespace lockstep::graph {
namespace traversing {
namespace {

vertex sampled_hub(const csr_graph& graph) {
  const adjacency& out = graph.out();
  vertex hub = 0;
  for (const std::uint64_t arc : sample_below(out.targets().size())) {
    const vertex tail = graph.in().targets()[arc];
    if (out.degree(tail) > out.degree(hub)) hub = tail;
  }
  return hub;
}

/// Plants one tree of what a short search reaches, and returns its root, unless that is too little.
std::optional<vertex> plant_by_search(traversal& walk, const csr_graph& graph, vertex* parents) {
  // A small world is crossed in fewer levels, and a lattice has cost next to nothing by then.
  constexpr int most_levels = 16;
  constexpr std::size_t least_share = 4;  // Its inverse: of the vertices, for a giant.
  std::size_t reached = 1;
  frontier front = walk.start(sampled_hub(graph));
  for (int level = 0; level < most_levels && !front.empty(); ++level) {
    walk.discover(front, [](vertex) {});
    reached += front.size();
  }
  if (reached * least_share < graph.vertex_count()) return std::nullopt;

  vertex root = 0;
  while (!walk.discovered(root)) ++root;
  walk.for_each_block([&walk, parents, root](range block) {
    for (auto v = static_cast<vertex>(block.start()); v < block.stop(); ++v) {
      parents[v] = v - (v - root) * vertex{walk.discovered(v)};  // No branch could predict it.
    }
  });
  return root;
}

vertex commonest_root(forest trees, std::size_t vertices) {
  std::vector<vertex> roots;
  for (const std::uint64_t v : sample_below(vertices)) {
    roots.push_back(trees.root(static_cast<vertex>(v)));
  }
  std::ranges::sort(roots);
  return std::ranges::max(
      roots, {}, [&](vertex root) { return std::ranges::equal_range(roots, root).size(); });
}

/// Plants trees over each vertex's first two in-arcs, and returns the root of the largest. A join
/// that is lost here is made up for later, like one over any other arc.
vertex plant_by_neighbours(traversal& walk, const csr_graph& graph, vertex* parents) {
  walk.for_each_block([parents](range block) {
    std::iota(parents + block.start(), parents + block.stop(), static_cast<vertex>(block.start()));
  });
  walk.for_each_block([&](range block) {
    const forest trees(parents);
    const std::uint64_t* const offsets = graph.in().offsets().data();
    const vertex* const tails = graph.in().targets().data();
    for (const std::size_t v : block) {
      const std::uint64_t first = offsets[v];
      const std::uint64_t degree = offsets[v + 1] - first;
      if (degree == 0) continue;
      const vertex root = trees.try_join(trees.root(static_cast<vertex>(v)), tails[first]);
      if (degree > 1) trees.try_join(root, tails[first + 1]);
    }
  });
  return commonest_root(forest(parents), graph.vertex_count());
}

void join_arcs(traversal& walk, const frontier& front, const adjacency& lists, heading way,
               forest trees) {
  const vertex* const ends = lists.targets().data();
  const auto prefetch = [=](const arc_run& run) { run.prefetch(ends); };
  const auto join_run = [=](arc_run run) {
    vertex root = run.owner;
    for (const std::size_t arc : run.arcs()) root = trees.join(root, ends[arc]);
  };
  batches::for_each(
      walk, front,
      [&](std::size_t, std::span<const arc_run> batch) { visit_runs(batch, prefetch, join_run); },
      way);
}

}  // namespace
}  // namespace traversing

wcc_result wcc(runtime& rt, const csr_graph& graph) {
  using namespace traversing;
  wcc_result result{.labels = {rt, graph.vertex_count(), {.pages = page_placement::on_demand}}};
  if (graph.vertex_count() == 0) return result;
  vertex* const parents = result.labels.data();
  const forest trees(parents);
  std::atomic<std::size_t> count = 0;

  traverse(rt, graph, [&](traversal& walk) {
    const std::optional<vertex> searched = plant_by_search(walk, graph, parents);
    const vertex giant = searched ? *searched : plant_by_neighbours(walk, graph, parents);

    const frontier outside = walk.select([trees, giant, out = graph.out().offsets().data(),
                                          in = graph.in().offsets().data()](vertex v) {
      // One test, because no branch could predict which vertices have no arcs.
      return std::min<std::uint64_t>(trees.flatten(v) ^ giant,
                                     out[v + 1] - out[v] + in[v + 1] - in[v]) != 0;
    });
    join_arcs(walk, outside, graph.out(), heading::forward, trees);
    if (graph.directed()) join_arcs(walk, outside, graph.in(), heading::backward, trees);

    walk.for_each_block([&count, parents](range block) {
      const forest finished(parents);
      std::size_t roots = 0;
      for (const std::size_t v : block) roots += finished.flatten(static_cast<vertex>(v)) == v;
      count += roots;
    });
  });
  result.count = count;
  return result;
}

}  // namespace lockstep::graph
