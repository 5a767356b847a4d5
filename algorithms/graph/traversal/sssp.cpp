// Shortest paths by delta-stepping (Meyer and Sanders, "Δ-stepping: a parallelizable shortest path
// algorithm", 2003). Vertices wait in buckets of distances that are delta wide. Each superstep
// takes the first bucket as its frontier and relaxes its arcs, which may put vertices back into it.
//
// Rounded addition is monotonic, so in whatever order arcs are relaxed, a distance ends as the
// least left-to-right sum over all paths. That is also what Dijkstra's algorithm finds.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <sstream>
#include <type_traits>

#include <lockstep/error.hpp>
#include <lockstep/graph/bfs.hpp>
#include <lockstep/graph/frontier.hpp>
#include <lockstep/graph/sssp.hpp>

#include "../requirements.hpp"
#include "batches.hpp"
#include "bucket_queue.hpp"
#include "choose_delta.hpp"
#include "relax.hpp"

namespace lockstep::graph {
namespace traversing {
namespace {

template <class Distance>
constexpr Distance no_path = std::numeric_limits<Distance>::infinity();
template <>
constexpr std::uint32_t no_path<std::uint32_t> = unreached;

template <class Distance, class Weight>
numa_array<Distance> delta_stepping(runtime& rt, const csr_graph& graph, const Weight* weights,
                                    vertex source, double delta) {
  numa_array<Distance> distances(rt, graph.vertex_count(), {.pages = page_placement::on_demand});
  bucket_queue<Distance> waiting(rt, delta, distances.data());

  traverse(rt, graph, [&](traversal& walk) {
    walk.for_each_block([&](range block) {
      std::fill_n(&distances[block.start()], block.size(), no_path<Distance>);
    });
    distances[source] = 0;
    waiting.of(0).add({source, 0});
    for (frontier front; waiting.take_first(walk, front);) {
      batches::for_each(walk, front, [&](std::size_t worker, std::span<const arc_run> batch) {
        relax(batch, graph.out().targets().data(), weights, distances.data(), waiting.of(worker));
      });
    }
  });
  return distances;
}

/// Whole distances in 32 bits are exact and take half the cache. No offer has more arcs than there
/// are vertices.
bool fits_32_bits(const csr_graph& graph) {
  const weight_summary& weights = graph.weight_summary();
  const auto most_arcs = static_cast<double>(std::max<std::size_t>(graph.vertex_count(), 2));
  return weights.whole && weights.max * most_arcs < unreached;
}

template <class Distance>
sssp_result result_of(runtime& rt, numa_array<Distance> found, double delta) {
  sssp_result result{.distances = {}, .delta = delta};
  result.reached = rt.reduce(found.size(), 0, sum, [&](range block) {
    return block.size() - static_cast<std::size_t>(std::count(
                              &found[block.start()], &found[block.stop()], no_path<Distance>));
  });
  if constexpr (std::is_same_v<Distance, double>) {
    result.distances = std::move(found);
  } else {
    result.distances = {rt, found.size(), {.pages = page_placement::on_demand}};
    rt.for_each(found.size(), [&](range block) {
      for (const std::size_t v : block) {
        result.distances[v] = found[v] == no_path<Distance> ? no_path<double> : found[v];
      }
    });
  }
  return result;
}

void require_delta(double delta) {
  if (delta > 0 && std::isfinite(delta)) return;
  std::ostringstream message;
  message << "delta must be positive and finite, not " << delta;
  throw error(message.str());
}

}  // namespace
}  // namespace traversing

sssp_result sssp(runtime& rt, const csr_graph& graph, vertex source, const sssp_options& options) {
  using namespace traversing;
  require_vertex(graph, source, "the source");
  require_plain_weights(graph, "sssp");
  if (options.delta) require_delta(*options.delta);
  const double delta = options.delta ? *options.delta : choose_delta(graph);

  return graph.out().weights().visit([&]<class Weights>(Weights weights) {
    if constexpr (std::is_same_v<Weights, unit_weights>) {
      return result_of(rt, bfs(rt, graph, source).depths, delta);
    } else {
      if constexpr (std::is_same_v<Weights, std::span<const float>>) {
        if (fits_32_bits(graph)) {
          return result_of(
              rt, delta_stepping<std::uint32_t>(rt, graph, weights.data(), source, delta), delta);
        }
      }
      return result_of(rt, delta_stepping<double>(rt, graph, weights.data(), source, delta), delta);
    }
  });
}

}  // namespace lockstep::graph
