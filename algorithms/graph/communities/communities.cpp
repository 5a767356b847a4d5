// The Louvain method (Blondel, Guillaume, Lambiotte and Lefebvre, 2008) moves vertices to the
// neighbouring community that raises the modularity most, contracts each community to one vertex,
// and repeats on the smaller graph. The Leiden method (Traag, Waltman and van Eck, 2019) contracts
// connected parts of the communities instead, which can then change sides as a whole. Either way
// the last level's vertices are the communities, so Leiden's are connected.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include <lockstep/error.hpp>
#include <lockstep/graph/communities.hpp>

#include "../requirements.hpp"
#include "contraction.hpp"
#include "first_level.hpp"
#include "local_moving.hpp"
#include "refinement.hpp"

namespace lockstep::graph {
namespace multilevel {
namespace {

enum class method { louvain, leiden };

numa_array<vertex> each_alone(runtime& rt, std::size_t vertices) {
  numa_array<vertex> labels = zeros<vertex>(rt, vertices);
  std::iota(labels.begin(), labels.end(), vertex{0});
  return labels;
}

/// Puts each group in its members' community, which is renamed after its first group.
numa_array<vertex> lift(runtime& rt, const grouping& groups, std::span<const vertex> community) {
  numa_array<vertex> lifted = zeros<vertex>(rt, groups.size());
  std::vector<vertex> names(community.size(), nobody);
  for (vertex group = 0; group < groups.size(); ++group) {
    vertex& name = names[community[groups.smallest[group]]];
    lifted[group] = name = std::min(name, group);
  }
  return lifted;
}

/// From each group's label to each member's. A label stays its community's smallest vertex.
numa_array<vertex> lower(runtime& rt, grouping groups, std::span<const vertex> labels) {
  rt.for_each(groups.group_of.size(), [&](range vertices) {
    for (std::size_t v : vertices) {
      vertex& entry = groups.group_of[v];
      entry = entry == nobody ? static_cast<vertex>(v) : groups.smallest[labels[entry]];
    }
  });
  return std::move(groups.group_of);
}

struct pass_outcome {
  std::size_t levels = 0;
  bool moved_any = false;
};

/// One climb up the hierarchy from `community`, which it replaces.
template <class Weight>
pass_outcome run_pass(workshop<Weight>& shop, const level<Weight>& input, method kind,
                      std::uint64_t seed, numa_array<vertex>& community) {
  runtime& rt = shop.rt;
  pass_outcome outcome;
  std::vector<grouping> hierarchy;
  level<Weight> coarse;
  const level<Weight>* graph = &input;
  while (true) {
    const turns schedule(rt, graph->arcs_before, scramble(seed + outcome.levels++));
    outcome.moved_any |= move_vertices(shop, *graph, schedule, community);

    numa_array<vertex> parts;
    if (kind == method::leiden) parts = refine(shop, *graph, schedule, community);
    grouping groups(rt, graph->arcs_before, kind == method::leiden ? parts : community);
    if (!groups.joins_any()) break;

    shop.recycle(std::exchange(coarse, contract(shop, *graph, groups)));
    graph = &coarse;
    community = lift(rt, groups, community);
    hierarchy.push_back(std::move(groups));
  }

  community = each_alone(rt, graph->size());
  shop.recycle(std::move(coarse));
  for (; !hierarchy.empty(); hierarchy.pop_back()) {
    community = lower(rt, std::move(hierarchy.back()), community);
  }
  return outcome;
}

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

template <class Weight>
community_result detect(runtime& rt, const level<Weight>& input, method kind,
                        const community_options& options) {
  community_result result{.labels = each_alone(rt, input.size()), .levels = 1};

  if (input.total != 0) {
    workshop<Weight> shop(rt, input, options.resolution);
    // Louvain was published as one pass, and Leiden as a method that improves with each.
    const std::size_t usual_passes = kind == method::leiden ? 2 : 1;
    const std::size_t passes = options.iterations.value_or(input.is_small() ? 10 : usual_passes);
    for (std::size_t pass = 0; pass < passes; ++pass) {
      const std::uint64_t seed = scramble(scramble(options.seed) + pass);
      const pass_outcome outcome = run_pass(shop, input, kind, seed, result.labels);
      result.levels = std::max(result.levels, outcome.levels);
      if (!outcome.moved_any) break;
    }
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
  return with_first_level(rt, graph, kind == method::leiden ? "leiden" : "louvain",
                          options.resolution,
                          [&](const auto& input) { return detect(rt, input, kind, options); });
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
