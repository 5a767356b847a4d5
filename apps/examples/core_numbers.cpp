// Core numbers, by peeling with frontier operations. A graph's k-core is what is left once vertices
// with fewer than k neighbours have been removed again and again, and a vertex's core number is the
// greatest k whose core holds it.

#include <algorithm>
#include <atomic>
#include <functional>
#include <vector>

#include <lockstep/graph/frontier.hpp>
#include <lockstep/graph/generate.hpp>

#include "example.hpp"

namespace {

namespace graph = lockstep::graph;
using graph::vertex;

std::vector<int> core_numbers(lockstep::runtime& rt, const graph::csr_graph& g) {
  std::vector<int> degree(g.vertex_count());
  std::vector<int> core(g.vertex_count(), -1);
  const auto remains = [&](vertex v) { return core[v] < 0; };

  graph::traverse(rt, g, [&](graph::traversal& walk) {
    graph::frontier left = walk.select();
    walk.for_each(left, [&](vertex v) { degree[v] = static_cast<int>(g.out().degree(v)); });

    for (int k = 0; !left.empty(); ++k) {
      // In whatever order the neighbours go, exactly one of them takes a degree down to k.
      const auto falls_to_k = [&](vertex, vertex to) { return --std::atomic_ref(degree[to]) == k; };
      graph::frontier peeled = left;
      walk.filter(peeled, [&](vertex v) { return degree[v] <= k; });
      while (!peeled.empty()) {
        walk.for_each(peeled, [&](vertex v) { core[v] = k; });
        walk.advance(peeled, falls_to_k, remains);
      }
      walk.filter(left, remains);
    }
  });
  return core;
}

// Another way to the same numbers: from its degree, each vertex falls to the greatest h for which
// h of its neighbours stand at h or more.
std::vector<int> by_h_index(const graph::csr_graph& g) {
  std::vector<int> bound(g.vertex_count(), static_cast<int>(g.vertex_count()));
  for (std::vector<int> before; before != bound;) {
    before = bound;
    for (vertex v = 0; v < g.vertex_count(); ++v) {
      std::vector<int> around;
      for (const vertex u : g.out().neighbours(v)) around.push_back(bound[u]);
      std::ranges::sort(around, std::greater());
      bound[v] = 0;
      for (const int theirs : around) bound[v] += theirs > bound[v] ? 1 : 0;
    }
  }
  return bound;
}

bool peel(lockstep::runtime& rt) {
  const graph::csr_graph g = graph::generate(rt, "kron:12");
  const std::vector<int> core = core_numbers(rt, g);
  const int deepest = std::ranges::max(core);
  std::printf("the %d-core is the deepest, and has %td of %zu vertices\n", deepest,
              std::ranges::count(core, deepest), core.size());
  return core == by_h_index(g);
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, peel); }
