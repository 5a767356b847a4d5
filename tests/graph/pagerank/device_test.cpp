// PageRank on three OpenCL devices. Each call compiles for each device, so there are few calls.

#include <cstddef>
#include <string>
#include <vector>

#include <lockstep/device.hpp>
#include <lockstep/graph/pagerank.hpp>

#include "../samples.hpp"
#include "checks.hpp"
#include "reference.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

pagerank_options on_devices(std::size_t count, pagerank_options options = {}) {
  for (std::size_t i = 0; i < count; ++i) {
    options.devices.emplace_back("opencl:" + std::to_string(i));
  }
  return options;
}

/// Rows on both sides of each change in depth or lanes, and hubs with every kind of last piece.
sample every_shape() {
  std::vector<std::size_t> degrees{16'385, 32'768, 32'769, 40'000};
  for (std::size_t lanes = 1; lanes <= 256; lanes *= 2) {
    for (const std::size_t arcs : {32 * lanes + 1, 36 * lanes, 36 * lanes + 1, 64 * lanes}) {
      degrees.insert(degrees.end(), lanes <= 16 ? 256 / lanes + 1 : 3, arcs);
    }
  }
  for (std::size_t arcs = 0; arcs <= 64; ++arcs) degrees.push_back(arcs);
  return with_in_degrees(60'000, degrees);
}

TEMPLATE_TEST_CASE("rows of every shape match the reference, to the same bits on any devices", "",
                   float, double) {
  const sample input = every_shape();
  runtime one({.workers = 1});
  const auto built = input.build(one);
  const auto alone = pagerank<TestType>(one, built, on_devices(1, {.iterations = 5}));
  CHECK(worst_error(alone, reference_pagerank(input, 5)) < (sizeof(TestType) == 4 ? 1e-6 : 1e-11));

  for (const std::size_t count : {2U, 3U}) {
    CAPTURE(count);
    runtime rt({.workers = 4 - count});
    CHECK(same_result(pagerank<TestType>(rt, built, on_devices(count, {.iterations = 5})), alone));
  }
}

TEST_CASE("devices stop when the CPU does") {
  runtime rt;
  const auto built = random_sample(8, 5000, 20'000, directed).build(rt);
  for (const pagerank_options& options :
       {pagerank_options{}, pagerank_options{.damping = 0.5, .tolerance = 1e-7},
        pagerank_options{.max_iterations = 2}, pagerank_options{.iterations = 0}}) {
    const auto expected = pagerank<double>(rt, built, options);
    const auto result = pagerank<double>(rt, built, on_devices(2, options));
    CHECK(result.supersteps == expected.supersteps);
    CHECK(result.converged == expected.converged);
    CHECK(worst_error(result, {expected.values.begin(), expected.values.end()}) < 1e-13);
  }
}

TEST_CASE("stars, tiny graphs and graphs without arcs run on devices") {
  runtime rt;
  for (const sample& input : {sample{1}, sample{2, {{0, 1}}}, sample{10'000},
                              star(50'000, 7, directed), star(20'000, 0, undirected)}) {
    CAPTURE(input.vertices, input.edges.size());
    const auto result = pagerank(rt, input.build(rt), on_devices(3, {.iterations = 4}));
    CHECK(worst_error(result, reference_pagerank(input, 4)) < 1e-6);
  }
  CHECK(pagerank(rt, sample{}.build(rt), on_devices(3)).values.empty());
}

TEST_CASE("a repeated device is refused") {
  CHECK_THROWS_WITH(graph::check({.devices = {device("opencl"), device("opencl:0")}}),
                    says("opencl:0 is listed twice"));
}

TEST_CASE("weights and sources are refused on devices, not ignored") {
  CHECK_THROWS_WITH(graph::check(on_devices(1, {.sources = {{0}}})), says("cannot personalise"));
  runtime rt;
  const auto built = sample{2, {{0, 1}, {1, 0}}, directed, {1, 2}}.build(rt);
  CHECK_THROWS_WITH(pagerank(rt, built, on_devices(1)), says("cannot use weights"));
}

}  // namespace
}  // namespace lockstep::test
