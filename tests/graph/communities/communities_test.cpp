#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include <lockstep/graph/communities.hpp>
#include <lockstep/graph/generate.hpp>

#include "../samples.hpp"
#include "reference.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

using graph::direction;
using graph::vertex;
using label_list = std::vector<vertex>;

graph::community_result detect(bool by_leiden, runtime& rt, const graph::csr_graph& input,
                               const graph::community_options& options = {}) {
  return by_leiden ? graph::leiden(rt, input, options) : graph::louvain(rt, input, options);
}

label_list labels_of(const graph::community_result& result) {
  return {result.labels.begin(), result.labels.end()};
}

/// Runs a method and checks all that it promises for any graph.
graph::community_result checked(bool by_leiden, runtime& rt, const graph::csr_graph& input,
                                const graph::community_options& options = {}) {
  graph::community_result result = detect(by_leiden, rt, input, options);
  const label_list labels = labels_of(result);
  REQUIRE(labels.size() == input.vertex_count());
  std::size_t count = 0;
  bool are_smallest = true;
  for (vertex v = 0; v < labels.size(); ++v) {
    are_smallest &= labels[v] <= v && labels[labels[v]] == labels[v];
    count += labels[v] == v;
  }
  REQUIRE(are_smallest);
  CHECK(result.count == count);

  const link_matrix links = links_of(input);
  CHECK(std::abs(result.modularity - plain_modularity(links, labels, options.resolution)) < 1e-11);
  CHECK(result.modularity == graph::modularity(rt, input, labels, options.resolution));
  if (by_leiden) CHECK(connected_pieces(links, labels) == count);
  return result;
}

/// Each clique has one edge to the next.
sample ring_of_cliques(vertex cliques, vertex size) {
  sample made{.vertices = std::size_t{cliques} * size, .kind = direction::undirected};
  for (vertex v = 0; v < made.vertices; ++v) {
    for (vertex u = v - v % size; u < v; ++u) made.edges.push_back({u, v});
    if (v % size == 0) made.edges.push_back({v, (v + size + 1) % (cliques * size)});
  }
  return made;
}

TEST_CASE("modularity counts self-loops twice and adds the two directions") {
  runtime rt({.workers = 2});
  const label_list labels{2, 2, 0};
  // The degrees are 1 + 2 * 2, 1 + 5 and 5.
  const sample undirected{3, {{0, 0}, {0, 1}, {1, 2}}, direction::undirected, {2, 1, 5}};
  const sample directed{3, {{0, 0}, {0, 1}, {1, 2}, {2, 1}}, direction::directed, {2, 1, 2, 3}};
  for (const sample& input : {undirected, directed}) {
    CHECK(graph::modularity(rt, input.build(rt), labels) == 6.0 / 16 - (121.0 + 25) / 256);
    CHECK(graph::modularity(rt, input.build(rt), labels, 0.5) == 6.0 / 16 - (121.0 + 25) / 512);
  }
}

TEST_CASE("without any weight, every vertex is alone and the modularity is zero") {
  runtime rt({.workers = 2});
  const bool by_leiden = GENERATE(false, true);
  for (const sample& input : {sample{.vertices = 0}, sample{.vertices = 1}, sample{.vertices = 5},
                              sample{3, {{0, 1}, {2, 2}}, direction::undirected, {0, 0}}}) {
    const auto result = checked(by_leiden, rt, input.build(rt));
    CHECK(result.count == input.vertices);
    CHECK(result.modularity == 0);
  }
}

TEST_CASE("ties and symmetry neither swap vertices for ever nor collapse the graph") {
  runtime rt({.workers = 1});
  const bool by_leiden = GENERATE(false, true);
  const sample loop{1, {{0, 0}}, direction::undirected};
  const sample pair{2, {{0, 1}}, direction::undirected};
  const sample ties{
      8,
      {{0, 4}, {1, 2}, {1, 4}, {1, 5}, {1, 7}, {2, 5}, {3, 6}, {4, 5}, {5, 6}, {5, 7}},
      direction::undirected};
  sample path{.vertices = 100, .kind = direction::undirected};
  for (vertex v = 1; v < path.vertices; ++v) path.edges.push_back({v - 1, v});

  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    CAPTURE(by_leiden, seed);
    const auto run = [&](const sample& input) {
      return checked(by_leiden, rt, input.build(rt), {.seed = seed});
    };
    CHECK(run(loop).count == 1);
    CHECK(run(pair).count == 1);
    CHECK(run(star(50, 7, direction::directed)).count == 1);
    CHECK(run(ties).modularity == Approx(0.215));
    CHECK(run(path).modularity > 0.79);  // The best is 0.809.
    CHECK(run(ring_of_cliques(12, 6)).count == 12);
  }
}

TEST_CASE("the resolution sets the size of the communities") {
  runtime rt({.workers = 2});
  const bool by_leiden = GENERATE(false, true);
  const auto ring = ring_of_cliques(40, 4).build(rt);
  const auto count_at = [&](double resolution) {
    return detect(by_leiden, rt, ring, {.resolution = resolution}).count;
  };
  CHECK(count_at(0) == 1);
  CHECK(count_at(1) <= 25);
  CHECK(count_at(5) == 40);
  CHECK(count_at(std::numeric_limits<double>::max()) == 160);
}

TEST_CASE("random graphs get communities as good as the serial method's") {
  runtime rt({.workers = 1});
  double lead = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    std::mt19937_64 random(seed);
    const std::size_t vertices = 2 + random() % 300;
    const direction kind = seed % 2 == 0 ? direction::directed : direction::undirected;
    sample input = random_sample(seed, vertices, vertices * (1 + random() % 5), kind);
    if (seed % 3 != 0) input = with_weights(input, seed, seed % 3 == 1 ? 1 : 0.1);
    const auto built = input.build(rt);
    const double resolution = 0.5 * static_cast<double>(1 + random() % 4);

    const link_matrix links = links_of(built);
    const double serial = plain_modularity(links, plain_louvain(links, resolution), resolution);
    for (bool by_leiden : {false, true}) {
      CAPTURE(seed, by_leiden);
      const auto once = checked(by_leiden, rt, built, {resolution, seed, 1});
      const auto result = checked(by_leiden, rt, built, {resolution, seed});
      CHECK(result.modularity >= once.modularity);
      CHECK(result.modularity > serial - 0.025);
      lead += result.modularity - serial;
    }
  }
  CHECK(lead > 0);
}

TEST_CASE("Leiden's communities are connected where Louvain's are not") {
  runtime rt({.workers = 1});
  std::size_t broken = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const auto built =
        with_weights(random_sample(seed, 1000, 2000, direction::undirected), seed).build(rt);
    const graph::community_options options{.resolution = 0.5, .seed = seed};
    checked(true, rt, built, options);
    const auto result = graph::louvain(rt, built, options);
    broken += connected_pieces(links_of(built), result.labels) - result.count;
  }
  CHECK(broken > 0);
}

TEST_CASE("the unit of weight changes nothing, from the least double to the greatest") {
  runtime rt({.workers = 1});
  const bool by_leiden = GENERATE(false, true);
  const sample whole = with_weights(random_sample(4, 200, 700, direction::directed), 4);
  const auto expected = detect(by_leiden, rt, whole.build(rt));
  for (int exponent : {-1074, -30, 24, 1014}) {
    CAPTURE(by_leiden, exponent);
    sample scaled = whole;
    for (double& weight : scaled.weights) weight = std::ldexp(weight, exponent);
    const auto result = detect(by_leiden, rt, scaled.build(rt));
    CHECK(labels_of(result) == labels_of(expected));
    CHECK(result.modularity == expected.modularity);
  }

  const double most = std::numeric_limits<double>::max();
  const sample extremes{4, {{0, 1}, {1, 2}, {2, 3}}, direction::undirected, {most, 1e-300, most}};
  const auto result = detect(by_leiden, rt, extremes.build(rt));
  CHECK(labels_of(result) == label_list{0, 0, 2, 2});
  CHECK(result.modularity == 0.5);
}

TEST_CASE("the seed and the number of passes have their effect") {
  runtime rt({.workers = 1});
  const bool by_leiden = GENERATE(false, true);
  const auto built = graph::generate(rt, "uniform:9");
  const auto none = checked(by_leiden, rt, built, {.iterations = 0});
  const auto once = checked(by_leiden, rt, built, {.iterations = 1});
  CHECK(none.count == built.vertex_count());
  CHECK(none.levels == 1);
  CHECK(once.levels > 2);
  CHECK(detect(by_leiden, rt, built, {.iterations = 2}).modularity > once.modularity);
  CHECK(labels_of(detect(by_leiden, rt, built, {.seed = 1, .iterations = 1})) != labels_of(once));
}

TEST_CASE("large graphs get the same communities on any number of workers") {
  const bool by_leiden = GENERATE(false, true);
  const bool is_grid = GENERATE(false, true);
  runtime one({.workers = 1});
  // The grid moves in runs. The other has hubs, wide weights and groups that are contracted in
  // pieces.
  const auto built =
      is_grid
          ? graph::generate(one, "grid:260")
          : with_weights(random_sample(5, 4000, 200'000, direction::directed), 5, 0.1).build(one);
  const auto expected = checked(by_leiden, one, built);
  if (is_grid) CHECK(expected.modularity > 0.945);
  for (std::size_t workers : {2U, 3U, 8U}) {
    CAPTURE(by_leiden, is_grid, workers);
    runtime rt({.workers = workers});
    const auto result = detect(by_leiden, rt, built);
    CHECK(std::ranges::equal(result.labels, expected.labels));
    CHECK(result.modularity == expected.modularity);
    CHECK(result.levels == expected.levels);
  }
}

TEST_CASE("bad weights, resolutions and labels are refused") {
  runtime rt({.workers = 1});
  const double infinity = std::numeric_limits<double>::infinity();
  const auto pair = [&](double weight) {
    return sample{2, {{0, 1}}, direction::undirected, {weight}}.build(rt);
  };
  for (double bad : {-1.0, infinity, std::numeric_limits<double>::quiet_NaN()}) {
    CHECK_THROWS_WITH(graph::louvain(rt, pair(bad)), says("louvain needs finite weights"));
    CHECK_THROWS_WITH(graph::leiden(rt, pair(bad)), says("leiden needs finite weights"));
    CHECK_THROWS_WITH(graph::modularity(rt, pair(bad), label_list{0, 0}), says("finite weights"));
    CHECK_THROWS_WITH(graph::leiden(rt, pair(1), {.resolution = bad}), says("resolution"));
    CHECK_THROWS_WITH(graph::modularity(rt, pair(1), label_list{0, 0}, bad), says("resolution"));
  }
  CHECK_THROWS_WITH(graph::modularity(rt, pair(1), label_list{0}), says("a label for each of 2"));
  CHECK_THROWS_WITH(graph::modularity(rt, pair(1), label_list{0, 2}), says("label is vertex 2"));
}

}  // namespace
}  // namespace lockstep::test
