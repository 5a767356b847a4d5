// A wide bucket gives large supersteps, but vertices that improve each other inside it are visited
// again. That stays rare while a vertex has under one arc that is lighter than delta, so delta is
// about a typical weight over the degree (Meyer and Sanders, 2003).

#include "choose_delta.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "sample.hpp"

namespace lockstep::graph::traversing {

double choose_delta(const csr_graph& graph) {
  const adjacency& out = graph.out();
  const weight_summary& summary = graph.weight_summary();
  const std::vector<std::uint64_t> arcs = sample_below(out.targets().size());

  // Paths run through hubs, so the degree that counts is the one at the end of an arc.
  double degree = 0;
  std::vector<double> weights;
  for (const std::uint64_t arc : arcs) {
    degree +=
        static_cast<double>(out.degree(out.targets()[arc])) / static_cast<double>(arcs.size());
    if (out.weights()[arc] > 0) weights.push_back(out.weights()[arc]);
  }

  // A few huge weights would carry the mean away. With no positive weight in sight, any will do.
  double typical = summary.mean;
  if (!weights.empty()) {
    const auto middle = weights.begin() + std::ssize(weights) / 2;
    std::ranges::nth_element(weights, middle);
    typical = std::min(typical, *middle);
  }

  // Beyond this degree, buckets would be so narrow that ordinary arcs lead past the open ones.
  constexpr double greatest_degree = 128;
  // Up to the least weight, no vertex is visited twice.
  const double delta = std::max(typical / std::clamp(degree, 1.0, greatest_degree), summary.min);
  if (summary.whole) return std::max(std::round(delta), 1.0);
  return std::clamp(delta, std::numeric_limits<double>::min(), std::numeric_limits<double>::max());
}

}  // namespace lockstep::graph::traversing
