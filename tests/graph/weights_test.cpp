#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <random>
#include <span>
#include <utility>

#include <lockstep/graph/generate.hpp>

#include "samples.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

using weight_table = std::map<std::pair<graph::vertex, graph::vertex>, double>;

weight_table weights_in(const graph::adjacency& lists, bool reversed = false) {
  weight_table table;
  for (graph::vertex v = 0; v + 1 < lists.offsets().size(); ++v) {
    for (std::size_t arc : lists.arcs(v)) {
      const graph::vertex u = lists.targets()[arc];
      table[reversed ? std::pair(u, v) : std::pair(v, u)] = lists.weights()[arc];
    }
  }
  return table;
}

std::size_t bytes_per_weight(const graph::csr_graph& graph) {
  return graph.out().weights().visit([](auto stored) { return sizeof stored[0]; });
}

TEST_CASE("duplicates' weights add up, or the least stays") {
  runtime rt;
  const auto kind = GENERATE(graph::direction::directed, graph::direction::undirected);
  const auto rule = GENERATE(graph::merging::sum, graph::merging::min);
  const auto vertices = GENERATE(1U, 50U, 300'000U);  // The last takes wide keys.
  sample input = with_weights(random_sample(vertices, vertices, 5000, kind), 1, 0.25);
  input.duplicates = rule;

  weight_table expected;
  const auto add = [&](graph::vertex from, graph::vertex to, double weight) {
    const auto [place, is_new] = expected.try_emplace({from, to}, weight);
    double& held = place->second;
    if (!is_new) held = rule == graph::merging::sum ? held + weight : std::min(held, weight);
  };
  for (std::size_t i = 0; i < input.edges.size(); ++i) {
    const auto [from, to] = input.edges[i];
    add(from, to, input.weights[i]);
    if (kind == graph::direction::undirected && from != to) add(to, from, input.weights[i]);
  }

  const auto built = input.build(rt);
  CHECK(built.weighted());
  CHECK((weights_in(built.out()) == expected));
  CHECK((weights_in(built.in(), true) == expected));
  CHECK(built.edge_count() + built.merged_duplicates() == input.edges.size());
}

TEST_CASE("the order of the edges does not change the rounding of a merged weight") {
  runtime rt;
  sample input{.vertices = 2, .edges = std::vector<graph::edge>(400, {0, 1})};
  for (int i = 1; i <= 400; ++i) input.weights.push_back(1.0 / i);
  const double first = input.build(rt).out().weights()[0];
  std::mt19937_64 random(1);
  for (int round = 0; round < 5; ++round) {
    std::ranges::shuffle(input.weights, random);
    CHECK(input.build(rt).out().weights()[0] == first);
  }
}

TEST_CASE("weights are floats only if that changes none") {
  runtime rt;
  const auto path = [&](double weight) {
    return sample{.vertices = 3, .edges = {{0, 1}, {1, 2}}, .weights = {2, weight}}.build(rt);
  };
  CHECK(bytes_per_weight(path(0.5)) == sizeof(float));
  for (const double weight : {0.1, 16'777'217.0, 1e300, 1e-300}) {
    CHECK(path(weight).out().weights()[1] == weight);
  }

  const graph::weight_summary summary = path(0.5).weight_summary();
  CHECK(summary.min == 0.5);
  CHECK(summary.max == 2);
  CHECK(summary.mean == 1.25);
  CHECK_FALSE(summary.whole);
  CHECK(path(-1e300).weight_summary().whole);
  CHECK(std::isnan(path(std::numeric_limits<double>::quiet_NaN()).weight_summary().min));
  CHECK_THROWS_WITH(sample({.vertices = 2, .edges = {{0, 1}}, .weights = {1, 2}}).build(rt),
                    "there are 2 weights for 1 edges");
}

TEST_CASE("a generated graph has the same edges with weights as without") {
  runtime rt;
  const auto plain = graph::generate(rt, "kron:10");
  const auto weighted = graph::generate(rt, "kron:10", {.weighted = true});
  CHECK(std::ranges::equal(plain.out().targets(), weighted.out().targets()));
  CHECK_FALSE(plain.weighted());
  CHECK(plain.out().weights()[7] == 1);
  CHECK(weighted.weight_summary().min == 1);
  CHECK(weighted.weight_summary().max == 255);
  CHECK(weighted.weight_summary().whole);
}

}  // namespace
}  // namespace lockstep::test
