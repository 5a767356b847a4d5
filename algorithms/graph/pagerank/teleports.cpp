#include "teleports.hpp"

#include <algorithm>
#include <utility>

#include "../requirements.hpp"
#include "weight_total.hpp"

namespace lockstep::graph {

teleports::teleports(const csr_graph& graph, std::span<const teleport> sources) {
  for (const teleport& source : sources) require_vertex(graph, source.to, "pagerank: a source");

  // By weight too, so that the order in which they were given cannot change a sum.
  std::vector<teleport> given(sources.begin(), sources.end());
  std::ranges::sort(given, {}, [](const teleport& t) { return std::pair(t.to, t.weight); });
  const auto total =
      weight_total::of({0, given.size()}, [&](std::size_t i) { return given[i].weight; });

  for (const auto [to, weight] : given) {
    if (sorted_.empty() || sorted_.back().to != to) sorted_.push_back({.to = to, .weight = 0});
    sorted_.back().weight += total.fraction(weight) * static_cast<double>(graph.vertex_count());
  }
}

std::span<const teleport> teleports::within(range vertices) const {
  const auto from = [this](std::size_t v) {
    return std::ranges::lower_bound(sorted_, static_cast<vertex>(v), {}, &teleport::to);
  };
  return {from(vertices.start()), from(vertices.stop())};
}

}  // namespace lockstep::graph
