// PageRank with weights on its arcs, on its jumps or on both.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include <lockstep/error.hpp>
#include <lockstep/graph/pagerank.hpp>

#include "../samples.hpp"
#include "checks.hpp"
#include "reference.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

using sources = std::vector<graph::teleport>;

void check_flow(runtime& rt, const sample& input, const sources& jumps, std::size_t rounds,
                double damping = 0.85) {
  CAPTURE(input.vertices, input.edges.size(), input.kind, jumps.size(), rounds, damping);
  const auto built = input.build(rt);
  const auto expected = reference_pagerank(input, rounds, damping, jumps);
  const pagerank_options options{.damping = damping, .iterations = rounds, .sources = jumps};
  CHECK(worst_error(pagerank<float>(rt, built, options), expected) < 1e-5);
  CHECK(worst_error(pagerank<double>(rt, built, options), expected) < 1e-9);
}

TEST_CASE("rank follows the weights, and jumps and sinks lead to the sources") {
  runtime rt;
  const auto built = sample{4, {{0, 1}, {0, 2}, {2, 3}}, directed, {1, 3, 0}}.build(rt);
  const pagerank_options options{.damping = 0.5, .iterations = 1, .sources = {{0}, {2}}};
  CHECK(worst_error(pagerank<double>(rt, built, options), {6.0 / 16, 1.0 / 16, 9.0 / 16, 0}) == 0);
}

TEST_CASE("weighted and personalised ranks match the reference") {
  runtime rt;
  for (std::size_t seed = 0; seed < 90; ++seed) {
    const std::size_t n = 1 + seed * seed / 30;
    sample input = random_sample(seed, n, n * (seed % 7), seed % 2 == 0 ? directed : undirected);
    if (seed % 3 != 0) input = with_weights(input, seed, 0.1 * static_cast<double>(seed % 11));
    sources jumps;
    for (std::size_t i = 0; i < seed % 5; ++i) {
      jumps.push_back({static_cast<graph::vertex>(seed * i * i % n),
                       i == 2 ? 0 : 1.5 + static_cast<double>(i)});
    }
    check_flow(rt, input, jumps, seed % 13, seed % 4 == 0 ? static_cast<double>(seed) / 88 : 0.85);
  }
  check_flow(rt, with_weights(star(3000, 5, undirected), 1), {{7}}, 5);
}

TEST_CASE("weighted, personalised ranks have the same bits on any number of workers") {
  const sample input = with_weights(random_sample(1, 140'000, 300'000, directed), 2);
  sources jumps;
  for (graph::vertex v = 0; v < input.vertices; v += 3) jumps.push_back({v, 1.0 + v % 7});
  runtime one({.workers = 1});
  check_flow(one, input, jumps, 3);

  const auto built = input.build(one);
  const auto expected = pagerank(one, built, {.iterations = 3, .sources = jumps});
  std::ranges::reverse(jumps);
  for (const std::size_t workers : {2U, 3U, 8U}) {
    runtime rt({.workers = workers});
    CHECK(same_result(pagerank(rt, built, {.iterations = 3, .sources = jumps}), expected));
  }
}

TEST_CASE("only the ratios among a vertex's weights matter, however large or small they are") {
  runtime rt;
  sample input{.vertices = 40};
  for (graph::vertex from = 0; from < 40; ++from) {
    for (graph::vertex to = from % 3; to < 40; to += 3 + from % 4)
      input.edges.push_back({from, to});
  }
  input = with_weights(input, 1);
  const auto expected = reference_pagerank(input, 8, 0.85, {{1, 1}, {2, 1.5}});

  const double scales[] = {0x1p-1074, 0x1p-200, 1, 0x1p200, 0x1p1019};
  for (std::size_t i = 0; i < input.edges.size(); ++i) {
    input.weights[i] *= scales[input.edges[i].from % 5];
  }
  const pagerank_options options{.iterations = 8, .sources = {{1, 0x1p1023}, {2, 0x1.8p1023}}};
  CHECK(worst_error(pagerank<float>(rt, input.build(rt), options), expected) < 1e-5);
  CHECK(worst_error(pagerank<double>(rt, input.build(rt), options), expected) < 1e-12);
}

TEST_CASE("personalised ranks converge though most are zero or fade towards it") {
  runtime rt;
  sample path{.vertices = 3000};
  for (graph::vertex v = 1; v < path.vertices; ++v) path.edges.push_back({v - 1, v});
  const auto check_path = [](const auto& result, double accuracy) {
    CHECK(result.converged);
    CHECK(result.supersteps < 300);
    CHECK(result.values[999] == 0);
    for (const std::size_t steps : {0U, 1U, 30U, 60U}) {
      const double expected = 0.15 * std::pow(0.85, steps);
      CHECK(std::abs(result.values[1000 + steps] - expected) < accuracy * expected);
    }
  };
  check_path(pagerank<float>(rt, path.build(rt), {.sources = {{1000}}}), 1e-5);
  check_path(pagerank<double>(rt, path.build(rt), {.sources = {{1000}}}), 1e-11);

  // Without jumps, the source's rank halves for ever.
  const auto leaking = sample{2, {{0, 0}, {0, 1}, {1, 1}}}.build(rt);
  const auto drained = pagerank(rt, leaking, {.damping = 1, .sources = {{0}}});
  CHECK(drained.converged);
  CHECK(drained.values[0] < 1e-7);
}

TEST_CASE("bad weights and sources are refused by their cause") {
  runtime rt;
  const auto refusal = [&](double weight, const sources& jumps) -> std::string {
    try {
      pagerank(rt, sample{2, {{0, 1}}, directed, {weight}}.build(rt), {.sources = jumps});
    } catch (const error& refused) {
      return refused.what();
    }
    return "accepted";
  };
  for (const double bad : {-1.0, std::numeric_limits<double>::infinity(), std::nan("")}) {
    CHECK(refusal(bad, {}).find("the edge from 0 to 1") != std::string::npos);
    CHECK(refusal(1, {{0}, {1, bad}}).find("a source's weight") != std::string::npos);
  }
  CHECK(refusal(1, {{0, 0}}).find("total weight") != std::string::npos);
  CHECK(refusal(1, {{2}}).find("a source is vertex 2") != std::string::npos);
}

}  // namespace
}  // namespace lockstep::test
