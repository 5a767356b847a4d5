#pragma once

#include <cstddef>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/operations.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::bench {

/// Graphalytics spreads the rank of vertices without out-arcs over all; GAP lets it leak away.
enum class sinks { spread, leak };

/// The textbook loops over sparse rows: a contender in float, and everyone's check in double.
template <class Real>
numa_array<Real> plain_pagerank(runtime& rt, const graph::csr_graph& graph, std::size_t rounds,
                                sinks rule) {
  constexpr double damping = 0.85;
  const std::size_t n = graph.vertex_count();
  numa_array<Real> rank(rt, n);
  numa_array<Real> share(rt, n);
  rt.for_each(n, [&](range vertices) {
    for (const std::size_t v : vertices) rank[v] = 1 / static_cast<Real>(n);
  });

  for (std::size_t round = 0; round < rounds; ++round) {
    const double sink_rank = rt.reduce(n, 0.0, sum, [&](range vertices) {
      double total = 0;
      for (const std::size_t v : vertices) {
        const std::size_t degree = graph.out().degree(static_cast<graph::vertex>(v));
        if (degree == 0) {
          total += rank[v];
        } else {
          share[v] = rank[v] / static_cast<Real>(degree);
        }
      }
      return total;
    });
    const double spread = 1 - damping + (rule == sinks::spread ? damping * sink_rank : 0);
    const auto base = static_cast<Real>(spread / static_cast<double>(n));
    rt.for_each(n, [&](range vertices) {
      for (const std::size_t v : vertices) {
        Real received = 0;
        for (const auto u : graph.in().neighbours(static_cast<graph::vertex>(v))) {
          received += share[u];
        }
        rank[v] = base + static_cast<Real>(damping) * received;
      }
    });
  }
  return rank;
}

}  // namespace lockstep::bench
