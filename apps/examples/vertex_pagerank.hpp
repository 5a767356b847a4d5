// PageRank as a vertex program, by the definition of LDBC Graphalytics. A vertex without out-arcs
// has nobody to send its rank to, so it hands it to an aggregator, from which all take a share.
#pragma once

#include <cstddef>

#include <lockstep/graph/vertex_program.hpp>

inline lockstep::numa_array<float> vertex_pagerank(lockstep::runtime& rt,
                                                   const lockstep::graph::csr_graph& graph,
                                                   std::size_t iterations) {
  // Ranks and messages are floats, messages add up, and the aggregate is a double.
  using program = lockstep::graph::vertex_program<float, float, lockstep::sum, double>;
  constexpr float damping = 0.85F;
  const auto n = static_cast<float>(graph.vertex_count());

  const auto compute = [=](program::context& self) {
    const float base = (1 - damping + damping * static_cast<float>(self.aggregated())) / n;
    const float rank = self.superstep() == 0 ? 1 / n : base + damping * self.received_or(0);

    if (self.superstep() == iterations) {
      self.value() = rank;
      self.halt();
    } else if (self.out_degree() == 0) {
      self.aggregate(rank);
    } else {
      self.send_to_out_neighbours(rank / static_cast<float>(self.out_degree()));
    }
  };
  return program::run(rt, graph, compute).values;
}
