// Runs the vertex program in vertex_pagerank.hpp on a directed graph with hubs and sinks, and
// compares its ranks with the library's own.

#include "vertex_pagerank.hpp"

#include <cmath>

#include <lockstep/graph/generate.hpp>
#include <lockstep/graph/pagerank.hpp>

#include "example.hpp"

namespace {

namespace graph = lockstep::graph;

constexpr std::size_t iterations = 20;

bool rank_vertices(lockstep::runtime& rt) {
  const auto web = graph::generate(rt, "kron:14", {.direction = graph::direction::directed});
  const auto ranks = vertex_pagerank(rt, web, iterations);
  const auto expected = graph::pagerank<double>(rt, web, {.iterations = iterations}).values;

  std::size_t best = 0;
  double error = 0;
  for (std::size_t v = 0; v < ranks.size(); ++v) {
    if (ranks[v] > ranks[best]) best = v;
    error = lockstep::max(error, std::abs(ranks[v] / expected[v] - 1));
  }
  std::printf("vertex %zu ranks highest, with %.9g\n", best, ranks[best]);
  std::printf("largest relative error: %.17g\n", error);
  return error < 1e-4;
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, rank_vertices); }
