// The Louvain method (Blondel, Guillaume, Lambiotte and Lefebvre, 2008) moves vertices to the
// neighbouring community that raises the modularity most, contracts each community to one vertex,
// and repeats on the smaller graph. The Leiden method (Traag, Waltman and van Eck, 2019) contracts
// connected parts of the communities instead, which can then change sides as a whole. Either way
// the last level's vertices are the communities, so Leiden's are connected.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include <lockstep/error.hpp>
#include <lockstep/graph/communities.hpp>

#include "../algorithm_guard.hpp"
#include "../requirements.hpp"
#include "ascent.hpp"
#include "first_level.hpp"

namespace lockstep::graph {
namespace multilevel {
namespace {

template <class Weight>
double modularity_of(runtime& rt, const level<Weight>& graph, std::span<const vertex> labels,
                     double resolution) {
  if (graph.total == 0) return 0;
  const auto cut_in = [&](range rows) {
    Weight part = 0;
    for (std::size_t v : rows) {
      for (std::size_t arc : graph.arcs(v)) {
        part += graph.weight(arc) * Weight{labels[graph.targets[arc]] != labels[v]};
      }
    }
    return part;
  };
  const Weight cut = rt.reduce(graph.size(), Weight{0}, sum, cut_in, by_arcs(graph.arcs_before));

  numa_array<Weight> strengths = zeros<Weight>(rt, graph.size());
  for (std::size_t v = 0; v < graph.size(); ++v) strengths[labels[v]] += graph.strengths[v];
  // Exact, so that it does not matter what the communities are called.
  __uint128_t squares = 0;
  for (Weight strength : strengths) squares += __uint128_t{strength} * strength;

  const auto total = static_cast<double>(graph.total);
  return static_cast<double>(graph.total - cut) / total -
         resolution * (static_cast<double>(squares) / total / total);
}

/// Each step is one level of one pass.
template <class Weight>
void run_passes(ascent<Weight>& climber, std::size_t passes, std::uint64_t seed, recovery& guard,
                std::size_t& most_levels) {
  std::uint64_t pass = 0;
  bool moved_any = false;
  guard.depends_on("the seed", seed);
  guard.depends_on("the iterations", passes);
  guard.keep("pass", pass);
  guard.keep("moved", moved_any);
  guard.keep("levels", most_levels);
  guard.keep(
      "hierarchy", [&](state_writer& out) { climber.save(out); },
      [&](state_reader& in) { climber.load(in); });

  const auto advance = [&] {
    most_levels = std::max(most_levels, climber.height() + 1);
    const auto [moved, is_top] = climber.climb(scramble(scramble(seed) + pass));
    moved_any |= moved;
    if (!is_top) return false;
    climber.descend();
    return ++pass == passes || !std::exchange(moved_any, false);
  };
  if (guard.run_until(advance, UINT64_MAX).stopped) climber.descend();
}

template <class Weight>
community_result detect(runtime& rt, const level<Weight>& input, method kind,
                        const community_options& options, recovery& guard) {
  // Louvain was published as one pass, and Leiden as a method that improves with each.
  const std::size_t usual_passes = kind == method::leiden ? 2 : 1;
  const std::size_t passes = options.iterations.value_or(input.is_small() ? 10 : usual_passes);

  community_result result{.labels = {}, .levels = 1};
  if (input.total == 0 || passes == 0) {
    result.labels = each_alone(rt, input.size());
  } else {
    guard.depends_on("the resolution", options.resolution);
    workshop<Weight> shop(rt, input, options.resolution);
    ascent<Weight> climber(shop, input, kind);
    run_passes(climber, passes, options.seed, guard, result.levels);
    result.labels = climber.take_labels();
  }
  result.modularity = modularity_of(rt, input, result.labels, options.resolution);
  for (vertex v = 0; v < input.size(); ++v) result.count += result.labels[v] == v;
  return result;
}

/// Checks the arguments, and calls `work` with the first level in the narrowest weights that fit.
template <class Work>
auto with_first_level(runtime& rt, const csr_graph& graph, std::string_view algorithm,
                      double resolution, Work work) {
  if (resolution < 0 || !std::isfinite(resolution)) {
    throw error("the resolution must be finite and not negative");
  }
  require_plain_weights(graph, algorithm);
  return fits_narrow_weights(graph) ? work(first_level<std::uint32_t>(rt, graph))
                                    : work(first_level<std::uint64_t>(rt, graph));
}

community_result detect(runtime& rt, const csr_graph& graph, method kind,
                        const community_options& options) {
  const std::string_view name = kind == method::leiden ? "leiden" : "louvain";
  const algorithm_guard guard(rt, options.guard, name, graph);
  return with_first_level(rt, graph, name, options.resolution, [&](const auto& input) {
    return detect(rt, input, kind, options, *guard);
  });
}

}  // namespace
}  // namespace multilevel

community_result louvain(runtime& rt, const csr_graph& graph, const community_options& options) {
  return multilevel::detect(rt, graph, multilevel::method::louvain, options);
}

community_result leiden(runtime& rt, const csr_graph& graph, const community_options& options) {
  return multilevel::detect(rt, graph, multilevel::method::leiden, options);
}

double modularity(runtime& rt, const csr_graph& graph, std::span<const vertex> labels,
                  double resolution) {
  if (labels.size() != graph.vertex_count()) {
    throw error("modularity needs a label for each of " + std::to_string(graph.vertex_count()) +
                " vertices, but was given " + std::to_string(labels.size()));
  }
  if (!labels.empty()) require_vertex(graph, std::ranges::max(labels), "a community's label");
  return multilevel::with_first_level(rt, graph, "modularity", resolution, [&](const auto& input) {
    return multilevel::modularity_of(rt, input, labels, resolution);
  });
}

}  // namespace lockstep::graph
