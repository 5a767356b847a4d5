#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <random>

#include <lockstep/graph/bfs.hpp>
#include <lockstep/graph/generate.hpp>
#include <lockstep/graph/sssp.hpp>
#include <lockstep/graph/wcc.hpp>

#include "../samples.hpp"
#include "reference.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

using graph::direction;
using graph::vertex;

constexpr double endless = std::numeric_limits<double>::infinity();

/// Compares each algorithm with its plain version on 1, 2, 3 and 8 workers.
struct referee {
  std::array<runtime, 4> runtimes{runtime({.workers = 1}), runtime({.workers = 2}),
                                  runtime({.workers = 3}), runtime({.workers = 8})};

  graph::csr_graph build(const sample& input) { return input.build(runtimes[1]); }

  void check_bfs(const graph::csr_graph& graph, vertex source) {
    const auto expected = plain_depths(graph, source);
    auto finite = expected;
    std::erase(finite, graph::unreached);
    for (runtime& rt : runtimes) {
      CAPTURE(rt.workers(), source);
      const graph::bfs_result found = graph::bfs(rt, graph, source);
      REQUIRE(std::ranges::equal(found.depths, expected));
      REQUIRE(found.reached == finite.size());
      REQUIRE(found.max_depth == std::ranges::max(finite));
    }
  }

  void check_sssp(const graph::csr_graph& graph, vertex source, std::optional<double> delta = {}) {
    const auto expected = plain_distances(graph, source);
    const auto missed = static_cast<std::size_t>(std::ranges::count(expected, endless));
    std::optional<double> reported = delta;
    for (runtime& rt : runtimes) {
      CAPTURE(rt.workers(), source, delta.value_or(0));
      const graph::sssp_result found = graph::sssp(rt, graph, source, {.delta = delta});
      REQUIRE(std::ranges::equal(found.distances, expected));
      REQUIRE(found.reached == expected.size() - missed);
      REQUIRE((found.delta > 0 && found.delta < endless));
      REQUIRE(found.delta == reported.value_or(found.delta));
      reported = found.delta;
    }
  }

  void check_wcc(const graph::csr_graph& graph) {
    const auto expected = plain_components(graph);
    std::size_t count = 0;
    for (vertex v = 0; v < expected.size(); ++v) count += expected[v] == v;
    for (runtime& rt : runtimes) {
      CAPTURE(rt.workers());
      const graph::wcc_result found = graph::wcc(rt, graph);
      REQUIRE(std::ranges::equal(found.labels, expected));
      REQUIRE(found.count == count);
    }
  }

  void check_all(const graph::csr_graph& graph, vertex source) {
    check_bfs(graph, source);
    check_sssp(graph, source);
    check_wcc(graph);
  }
};

sample path_through(const std::vector<vertex>& order, direction kind) {
  sample made{.vertices = order.size(), .kind = kind};
  for (std::size_t i = 1; i < order.size(); ++i) made.edges.push_back({order[i - 1], order[i]});
  return made;
}

template <class Draw>
sample weighed_by(sample plain, Draw draw) {
  std::mt19937_64 random(plain.edges.size());
  plain.duplicates = graph::merging::min;
  while (plain.weights.size() < plain.edges.size()) plain.weights.push_back(draw(random));
  return plain;
}

TEST_CASE("traversals of graphs with next to nothing in them") {
  referee judge;
  const auto kind = GENERATE(direction::directed, direction::undirected);
  judge.check_wcc(judge.build({.vertices = 0, .kind = kind}));
  judge.check_all(judge.build({.vertices = 1, .kind = kind}), 0);
  judge.check_all(judge.build({.vertices = 130, .kind = kind}), 129);
  judge.check_all(judge.build({.vertices = 1, .edges = {{0, 0}}, .kind = kind, .weights = {3e9}}),
                  0);
}

TEST_CASE("traversals of small random graphs") {
  referee judge;
  const auto kind = GENERATE(direction::directed, direction::undirected);
  for (std::size_t seed = 1; seed <= 24; ++seed) {
    CAPTURE(seed);
    const std::size_t vertices = seed * 16 - seed % 3;
    sample input = random_sample(seed, vertices, vertices * (1 + seed % 7) / 2, kind);
    if (seed % 4 != 0) input = with_weights(input, seed, seed % 2 == 0 ? 1 : 0.1);
    judge.check_all(judge.build(input), input.edges[0].from);
  }
}

TEST_CASE("traversals of graphs whose supersteps are shared") {
  referee judge;
  const auto kind = GENERATE(direction::directed, direction::undirected);
  const sample skewed = with_weights(random_sample(5, 50'001, 250'000, kind), 5);
  judge.check_all(judge.build(skewed), skewed.edges[0].from);

  const auto kron =
      graph::generate(judge.runtimes[1], "kron:13", {.direction = kind, .weighted = true});
  judge.check_all(kron, kron.in().targets()[0]);
}

TEST_CASE("a search shares a frontier that is a small part of the graph") {
  referee judge;
  sample input = random_sample(2, 4000, 40'000, direction::directed);
  input.vertices = 1'500'000;
  for (vertex v = 1; v < 4000; ++v) input.edges.push_back({0, v});
  for (graph::edge& each : input.edges) each.to += each.from == 0 ? 0 : 4000;
  judge.check_bfs(judge.build(input), 0);
}

TEST_CASE("traversals of long paths and lattices") {
  referee judge;
  const auto kind = GENERATE(direction::directed, direction::undirected);
  std::vector<vertex> order(20'000);
  std::iota(order.begin(), order.end(), 0U);
  judge.check_all(judge.build(with_weights(path_through(order, kind), 1)), 7);
  std::ranges::reverse(order);
  judge.check_wcc(judge.build(path_through(order, kind)));
  std::ranges::shuffle(order, std::mt19937_64(1));
  judge.check_all(judge.build(with_weights(path_through(order, kind), 1, 0.3)), order[0]);

  judge.check_all(
      graph::generate(judge.runtimes[1], "grid:150", {.direction = kind, .weighted = true}), 151);
}

TEST_CASE("traversals of stars") {
  referee judge;
  const auto kind = GENERATE(direction::directed, direction::undirected);
  const auto graph = judge.build(with_weights(star(40'000, 77, kind), 3));
  judge.check_all(graph, 77);
  judge.check_bfs(graph, 39'999);
}

TEST_CASE("a pull finds the frontier at the end of a hub's list") {
  // The source leads into a clique. Hub 1 has an arc from it after many from unreachable vertices,
  // and hub 2 has only those.
  constexpr vertex clique = 3000;
  sample input{.vertices = clique + 200};
  for (vertex v = 3; v < clique; ++v) input.edges.insert(input.edges.end(), {{v, 1}, {v, 2}});
  for (vertex v = clique; v < input.vertices; ++v) {
    input.edges.push_back({0, v});
    for (vertex u = clique; u < input.vertices; ++u) input.edges.push_back({v, u});
  }
  input.edges.push_back({clique, 1});
  referee judge;
  judge.check_bfs(judge.build(input), 0);
}

TEST_CASE("components when none is a giant") {
  referee judge;
  const auto kind = GENERATE(direction::directed, direction::undirected);
  constexpr vertex islands = 9;
  sample input = random_sample(8, 5000, 60'000, kind);
  input.vertices *= islands;
  vertex island = 0;
  for (graph::edge& each : input.edges) {
    each = {each.from * islands + island, each.to * islands + island};
    island = (island + 1) % islands;
  }
  judge.check_wcc(judge.build(input));
}

TEST_CASE("distances are Dijkstra's for any weights and any delta") {
  using engine = std::mt19937_64;
  using draw = double (*)(engine&);
  constexpr std::array<draw, 8> draws{
      [](engine&) { return 0.0; },
      [](engine& random) { return static_cast<double>(random() % 1000); },
      [](engine& random) { return static_cast<double>(random() % 16) * 0x1p28; },
      [](engine& random) { return static_cast<double>(random() % 1000) / 7; },
      [](engine& random) { return random() % 2 == 0 ? 1 : 1e15 + 1; },
      [](engine& random) { return std::ldexp(1.1, static_cast<int>(random() % 2000) - 1000); },
      [](engine& random) { return static_cast<double>(random() % 9) * 5e-324; },
      [](engine& random) { return static_cast<double>(1 + random() % 2) * 5e307; }};
  referee judge;
  for (const draw& each : draws) {
    CAPTURE(&each - draws.data());
    const sample input = weighed_by(random_sample(3, 1000, 4000, direction::directed), each);
    const auto graph = judge.build(input);
    judge.check_sssp(graph, input.edges[0].from);
    for (const double delta : {5e-324, 0.01, 3.0, 1e308}) {
      judge.check_sssp(graph, input.edges[0].from, delta);
    }
  }

  // Here the helpers too hold offers beyond the open buckets, or in the one being visited.
  const sample large =
      weighed_by(random_sample(4, 20'000, 100'000, direction::undirected), draws[3]);
  const auto graph = judge.build(large);
  for (const double delta : {0.01, 1e9}) judge.check_sssp(graph, large.edges[0].from, delta);
}

TEST_CASE("one huge weight does not widen the buckets") {
  runtime rt;
  sample input = with_weights(random_sample(1, 1000, 3000, direction::undirected), 1);
  input.weights[0] = 1e30;
  CHECK(graph::sssp(rt, input.build(rt), 0).delta < 20);
}

TEST_CASE("traversals refuse what they cannot do") {
  runtime rt;
  sample input{.vertices = 3, .edges = {{0, 1}, {1, 2}}, .weights = {1, 2}};
  const auto graph = input.build(rt);
  CHECK_THROWS_WITH(graph::bfs(rt, graph, 3), says("the source is vertex 3"));
  CHECK_THROWS_WITH(graph::sssp(rt, graph, 3), says("the source is vertex 3"));
  for (const double bad : {-1.0, endless, std::nan("")}) {
    CHECK_THROWS_WITH(graph::sssp(rt, graph, 0, {.delta = bad}), says("delta must be"));
    input.weights[1] = bad;
    CHECK_THROWS_WITH(graph::sssp(rt, input.build(rt), 0), says("the edge from 1 to 2"));
  }
  CHECK_THROWS_WITH(graph::sssp(rt, graph, 0, {.delta = 0}), says("delta must be"));
}

}  // namespace
}  // namespace lockstep::test
