#include <cmath>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include <lockstep/error.hpp>
#include <lockstep/graph/pagerank.hpp>
#include <lockstep/topology.hpp>

#include "../samples.hpp"
#include "checks.hpp"
#include "reference.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

void check_rounds(runtime& rt, const sample& input, std::size_t rounds, double damping = 0.85) {
  CAPTURE(input.vertices, input.edges.size(), input.kind, rounds, damping);
  const auto built = input.build(rt);
  const auto expected = reference_pagerank(input, rounds, damping);
  const pagerank_options options{.damping = damping, .iterations = rounds};
  CHECK(worst_error(pagerank<float>(rt, built, options), expected) < 1e-5);
  CHECK(worst_error(pagerank<double>(rt, built, options), expected) < 1e-9);
}

TEST_CASE("one round on a path gives the values of the definition") {
  runtime rt;
  const auto path = sample{3, {{0, 1}, {1, 2}}}.build(rt);
  const auto result = pagerank<double>(rt, path, {.damping = 0.5, .iterations = 1});
  CHECK(worst_error(result, {4.0 / 18, 7.0 / 18, 7.0 / 18}) < 1e-15);
}

TEST_CASE("small random graphs match the reference") {
  runtime rt;
  for (std::size_t seed = 0; seed < 120; ++seed) {
    const std::size_t vertices = 1 + seed * seed / 40;
    const auto kind = seed % 2 == 0 ? directed : undirected;
    const double damping = seed % 3 == 0 ? static_cast<double>(seed) / 120 : 0.85;
    check_rounds(rt, random_sample(seed, vertices, vertices * (seed % 7), kind), seed % 23,
                 damping);
  }
}

TEST_CASE("graphs of several segments match the reference") {
  runtime rt;
  for (const std::size_t vertices : {65'535U, 65'536U, 65'537U}) {
    sample input = random_sample(vertices, vertices, 50'000, undirected);
    input.edges.push_back({0, static_cast<graph::vertex>(vertices - 1)});
    check_rounds(rt, input, 3);
  }
  check_rounds(rt, random_sample(1, 200'000, 600'000, directed), 4);
  check_rounds(rt, random_sample(2, 140'000, 300'000, undirected), 4);
}

TEST_CASE("blocks with as many rows as a word can number match the reference") {
  runtime rt;
  check_rounds(rt, random_sample(3, 4'400'000, 40'000, directed), 2);
}

TEST_CASE("a block that draws on many segments matches the reference") {
  runtime rt;
  sample input{.vertices = 1'200'000};
  for (graph::vertex from = 0; from < input.vertices; ++from) {
    // One hub makes the tiles dense, and eight small rows give them runs of every length.
    if (from % 4 == 0) input.edges.push_back({from, 8});
    for (graph::vertex to = from % 65'536; to < 8; ++to) input.edges.push_back({from, to});
  }
  check_rounds(rt, input, 2);
}

TEST_CASE("a hub with millions of in-neighbours is as accurate as any vertex") {
  runtime rt;
  check_rounds(rt, star(2'000'000, 1'234'567, directed), 3);
  check_rounds(rt, star(100'000, 0, undirected), 10);
  check_rounds(rt, star(100'000, 99'999, undirected), 10);
}

TEST_CASE("any workers on any topology give the same bits") {
  const sample input = random_sample(4, 140'000, 300'000, directed);
  runtime one({.workers = 1});
  const auto built = input.build(one);
  const auto in_float = pagerank<float>(one, built);
  const auto in_double = pagerank<double>(one, built, {.iterations = 10});

  for (const runtime_options& shape :
       {runtime_options{.workers = 2}, runtime_options{.workers = 3}, runtime_options{.workers = 8},
        runtime_options{.topology = topology::synthetic("pack:2 numa:2 core:3 pu:1")}}) {
    runtime rt(shape);
    CAPTURE(rt.workers());
    CHECK(same_result(pagerank<float>(rt, built), in_float));
    CHECK(same_result(pagerank<double>(rt, built, {.iterations = 10}), in_double));
  }
}

TEST_CASE("by default every vertex ends near its limit") {
  runtime rt;
  for (std::size_t seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    const auto input = random_sample(seed, 1000, 300 * seed, seed % 2 == 0 ? directed : undirected);
    const auto built = input.build(rt);
    const auto limit = reference_pagerank(input, 300);
    const auto in_float = pagerank<float>(rt, built);
    const auto in_double = pagerank<double>(rt, built);
    CHECK(in_float.converged);
    CHECK(in_double.converged);
    CHECK(worst_error(in_float, limit) < 2e-5);
    CHECK(worst_error(in_double, limit) < 1e-10);
  }
}

TEST_CASE("a few edges among many isolated vertices still converge fully") {
  runtime rt;
  const sample input{100'000, {{0, 1}, {1, 2}, {2, 3}, {3, 1}, {4, 0}}};
  CHECK(worst_error(pagerank(rt, input.build(rt)), reference_pagerank(input, 120)) < 2e-5);
}

TEST_CASE("rounding noise does not keep a run from converging") {
  // Rank swings between a star's hub and its leaves, and rounding keeps the swing from dying out.
  runtime rt;
  for (const std::size_t vertices : {3U, 10U, 77U, 1000U}) {
    const sample input = star(vertices, 0, undirected);
    const auto built = input.build(rt);
    const auto limit = reference_pagerank(input, 1000, 0.96);
    for (const auto& options :
         {pagerank_options{.damping = 0.96}, pagerank_options{.damping = 0.96, .tolerance = 1e-12},
          pagerank_options{.damping = 0.96, .tolerance = 0}}) {
      const auto result = pagerank<float>(rt, built, options);
      CHECK(result.converged);
      CHECK(worst_error(result, limit) < 1e-4);
    }
  }
}

TEST_CASE("a tolerance stops at the first round whose total change is within it") {
  runtime rt;
  const sample input = random_sample(5, 500, 1500, directed);
  const auto change_in = [&](std::size_t round) {
    const auto before = reference_pagerank(input, round - 1);
    const auto after = reference_pagerank(input, round);
    double change = 0;
    for (std::size_t v = 0; v < input.vertices; ++v) change += std::abs(after[v] - before[v]);
    return change;
  };
  for (const double tolerance : {1e-2, 1e-5, 1e-9}) {
    const auto result = pagerank<double>(rt, input.build(rt), {.tolerance = tolerance});
    CHECK(result.converged);
    CHECK(change_in(result.supersteps) <= tolerance);
    CHECK(change_in(result.supersteps - 1) > tolerance);
  }
}

TEST_CASE("the number of rounds is exact when given, and capped otherwise") {
  runtime rt;
  const auto built = random_sample(6, 100, 400, directed).build(rt);

  const auto exact = pagerank(rt, built, {.iterations = 300, .tolerance = 1, .max_iterations = 5});
  CHECK(exact.supersteps == 300);
  CHECK(exact.converged);

  const auto capped = pagerank(rt, built, {.max_iterations = 2});
  CHECK(capped.supersteps == 2);
  CHECK_FALSE(capped.converged);

  const auto none = pagerank(rt, built, {.iterations = 0});
  CHECK(none.supersteps == 0);
  CHECK_FALSE(none.converged);
  CHECK(worst_error(none, std::vector(100, 0.01)) < 1e-7);
}

TEST_CASE("without damping, a walk converges unless it is periodic") {
  runtime rt;
  const auto drain = pagerank(rt, sample{2, {{0, 0}, {0, 1}, {1, 1}}}.build(rt), {.damping = 1});
  CHECK(drain.converged);
  CHECK(drain.values[1] > 0.9999F);
  CHECK_FALSE(pagerank(rt, star(3, 0, undirected).build(rt), {.damping = 1}).converged);
}

TEST_CASE("an empty graph has no ranks") {
  runtime rt;
  const auto result = pagerank(rt, sample{}.build(rt));
  CHECK(result.values.empty());
  CHECK(result.supersteps == 0);
  CHECK(result.converged);
}

TEST_CASE("options out of range are refused by name") {
  runtime rt;
  const auto built = star(3, 0, directed).build(rt);
  const auto refusal = [&](const pagerank_options& options) -> std::string {
    try {
      pagerank(rt, built, options);
    } catch (const error& refused) {
      return refused.what();
    }
    return "";
  };
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  for (const double damping : {-0.1, 1.5, nan}) {
    CHECK(refusal({.damping = damping}).find("damping") != std::string::npos);
  }
  for (const double tolerance : {-1e-9, nan}) {
    CHECK(refusal({.tolerance = tolerance}).find("tolerance") != std::string::npos);
  }
}

}  // namespace
}  // namespace lockstep::test
