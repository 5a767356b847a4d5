#include <algorithm>
#include <cstddef>
#include <map>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include <lockstep/graph/cdlp.hpp>

#include "graph/cdlp/targets.hpp"
#include "shapes.hpp"
#include "support/catch.hpp"
#include "support/each_target.hpp"

namespace lockstep::test {
namespace {

struct plain_cdlp {
  std::size_t iterations;
  std::vector<graph::vertex> labels;
  std::size_t supersteps = 0;
  bool converged = false;

  plain_cdlp(const sample& input, std::size_t rounds) : iterations(rounds), labels(input.vertices) {
    const neighbour_lists out = out_neighbours(input);
    neighbour_lists voters = out;
    if (input.kind == graph::direction::directed) {
      for (graph::vertex v = 0; v < input.vertices; ++v) {
        for (const graph::vertex to : out[v]) voters[to].push_back(v);
      }
    }
    std::iota(labels.begin(), labels.end(), 0);
    for (converged = labels.empty(); supersteps < rounds && !converged; ++supersteps) {
      std::vector<graph::vertex> next = labels;
      for (std::size_t v = 0; v < input.vertices; ++v) {
        std::map<graph::vertex, std::size_t> votes;
        for (const graph::vertex voter : voters[v]) ++votes[labels[voter]];
        std::size_t most = 0;
        for (const auto& [label, count] : votes) {
          if (count > most) next[v] = label;
          most = std::max(most, count);
        }
      }
      converged = next == labels;
      labels = std::move(next);
    }
  }
};

void check_labels(runtime& rt, const graph::csr_graph& built, const plain_cdlp& plain) {
  CAPTURE(built.vertex_count(), built.edge_count(), built.directed(), plain.iterations);
  const graph::cdlp_result result = graph::cdlp(rt, built, {.iterations = plain.iterations});
  CHECK(std::ranges::equal(result.labels, plain.labels));
  CHECK(result.count == std::set(plain.labels.begin(), plain.labels.end()).size());
  CHECK(result.supersteps == plain.supersteps);
  CHECK(result.converged == plain.converged);
}

void check_labels(runtime& rt, const sample& input, std::size_t rounds) {
  check_labels(rt, input.build(rt), plain_cdlp(input, rounds));
}

TEST_CASE("a neighbour in both directions outvotes a smaller one") {
  runtime rt;
  const auto built = sample{4, {{1, 0}, {1, 2}, {2, 1}}}.build(rt);
  const auto result = graph::cdlp(rt, built, {.iterations = 1});
  CHECK(std::ranges::equal(result.labels, std::vector<graph::vertex>{1, 2, 1, 3}));
  CHECK(result.count == 3);
}

TEST_CASE("label propagation stops at a fixed point, but not while labels swap") {
  runtime rt;
  const auto settled = graph::cdlp(rt, sample{3, {{0, 1}, {1, 2}, {2, 0}}}.build(rt));
  CHECK(settled.converged);
  CHECK(settled.supersteps == 3);
  CHECK(settled.count == 1);
  const auto swapping = graph::cdlp(rt, sample{2, {{0, 1}}}.build(rt));
  CHECK_FALSE(swapping.converged);
  CHECK(swapping.supersteps == 10);
}

TEST_CASE("labels of small graphs match the plain ones") {
  runtime rt;
  for (const auto kind : both_kinds) {
    check_labels(rt, {.vertices = 0, .kind = kind}, 3);
    check_labels(rt, {.vertices = 1, .kind = kind}, 3);
    check_labels(rt, {1, {{0, 0}}, kind}, 3);
    check_labels(rt, chain(40, kind), 60);
    check_labels(rt, star(300, 7, kind), 5);
    check_labels(rt, with_weights(band(50, 4, 3, kind), 1, 0), 10);
    for (std::size_t seed = 0; seed < 50; ++seed) {
      const std::size_t vertices = 1 + seed * seed / 8;
      check_labels(rt, random_sample(seed, vertices, vertices * (seed % 7), kind), seed % 12);
    }
  }
}

TEST_CASE("every instruction set elects the plain labels") {
  runtime rt;
  for (const std::size_t degree : {1U, 2U, 5U, 12U, 30U, 55U}) {
    const sample input = band(1500, degree, 4 * degree, both_kinds[degree % 2]);
    const plain_cdlp plain(input, 4);
    on_each_target([&] { check_labels(rt, input.build(rt), plain); });
  }
}

TEST_CASE("labels are the same on any number of workers") {
  for (const auto kind : both_kinds) {
    // The first settles slowly, so that most vertices are skipped. In the second, all workers count
    // the votes at two hubs, which have no majority.
    const sample slow = band(5000, 5, 20, kind);
    sample hubs = with_hub(with_hub(band(135'000, 1, 2, kind), 134'000), 134'999);
    for (graph::vertex v = 0; v < 40'000; v += 2) hubs.edges.push_back({134'000, v});
    const plain_cdlp plain_slow(slow, 20);
    const plain_cdlp plain_hubs(hubs, 3);
    for (const std::size_t workers : {1U, 2U, 3U, 8U}) {
      runtime rt({.workers = workers});
      check_labels(rt, slow.build(rt), plain_slow);
      check_labels(rt, hubs.build(rt), plain_hubs);
    }
  }
}

TEST_CASE("a hub's votes add up over all the pieces that count them") {
  runtime rt;
  // Leaves take the label of their small vertex. Vertex 0 leads in the first pieces and vertex 1 in
  // the last, but vertex 2 has the most in all.
  constexpr graph::vertex hub = 140'000;
  sample input{.vertices = hub + 1, .kind = graph::direction::undirected};
  for (graph::vertex leaf = 3; leaf < hub; ++leaf) {
    input.edges.push_back({leaf, hub});
    input.edges.push_back({leaf, leaf % 5 < 2 ? 2 : 2 * leaf / hub});
  }
  CHECK(graph::cdlp(rt, input.build(rt), {.iterations = 2}).labels[hub] == 2);
}

}  // namespace
}  // namespace lockstep::test
