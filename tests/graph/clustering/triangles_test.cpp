#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <lockstep/graph/triangles.hpp>

#include "shapes.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

/// Calls `visit` for the vertices in both lists.
template <class Visit>
void for_common(const std::vector<graph::vertex>& a, const std::vector<graph::vertex>& b,
                Visit visit) {
  const auto& longer = a.size() < b.size() ? b : a;
  for (const graph::vertex v : a.size() < b.size() ? a : b) {
    if (std::binary_search(longer.begin(), longer.end(), v)) visit(v);
  }
}

struct plain_clustering {
  std::uint64_t triangles = 0;
  std::vector<double> coefficients;

  explicit plain_clustering(sample input) {
    std::erase_if(input.edges, [](graph::edge e) { return e.from == e.to; });
    const neighbour_lists out = out_neighbours(input);
    input.kind = graph::direction::undirected;
    const neighbour_lists around = out_neighbours(input);

    for (graph::vertex v = 0; v < input.vertices; ++v) {
      double arcs = 0;
      for (const graph::vertex u : around[v]) {
        for_common(around[v], out[u], [&](graph::vertex) { ++arcs; });
        if (u > v) continue;
        for_common(around[v], around[u], [&](graph::vertex w) { triangles += w < u ? 1 : 0; });
      }
      const auto k = static_cast<double>(around[v].size());
      coefficients.push_back(k < 2 ? 0 : arcs / (k * (k - 1)));
    }
  }
};

void check_clustering(runtime& rt, const graph::csr_graph& built, const plain_clustering& plain) {
  CAPTURE(built.vertex_count(), built.edge_count(), built.directed(), rt.workers());
  CHECK(graph::count_triangles(rt, built) == plain.triangles);
  CHECK(std::ranges::equal(graph::lcc(rt, built), plain.coefficients));
}

void check_clustering(runtime& rt, const sample& input) {
  check_clustering(rt, input.build(rt), plain_clustering(input));
}

TEST_CASE("an arc among a vertex's neighbours counts once for each direction") {
  runtime rt;
  const auto built = sample{4, {{0, 1}, {1, 0}, {1, 2}, {2, 0}, {2, 2}, {3, 0}}}.build(rt);
  CHECK(graph::count_triangles(rt, built) == 1);
  CHECK(std::ranges::equal(graph::lcc(rt, built), std::vector{1.0 / 6, 0.5, 1.0, 0.0}));
}

TEST_CASE("triangles and coefficients of small graphs match the plain ones") {
  runtime rt;
  for (const auto kind : both_kinds) {
    check_clustering(rt, {.vertices = 0, .kind = kind});
    check_clustering(rt, {.vertices = 1, .kind = kind});
    check_clustering(rt, {1, {{0, 0}}, kind});
    check_clustering(rt, chain(9, kind));
    check_clustering(rt, star(300, 7, kind));
    check_clustering(rt, with_weights(band(50, 4, 3, kind), 1, 0));
    check_clustering(rt, band(130, 900, 65, kind));  // all but complete
    for (std::size_t seed = 0; seed < 50; ++seed) {
      const std::size_t vertices = 1 + seed * seed / 4;
      check_clustering(rt, random_sample(seed, vertices, vertices * (seed % 9), kind));
    }
  }
}

TEST_CASE("triangles and coefficients are the same on any number of workers") {
  for (const auto kind : both_kinds) {
    // Short rows are merged, and even ones marked as they are. Skewed ones are renumbered.
    for (const sample& input :
         {band(6000, 4, 5, kind), band(6000, 9, 14, kind),
          with_hub(with_hub(random_sample(1, 20'000, 50'000, kind), 5), 19'000)}) {
      const plain_clustering plain(input);
      REQUIRE(plain.triangles > 5000);
      for (const std::size_t workers : {1U, 2U, 3U, 8U}) {
        runtime rt({.workers = workers});
        check_clustering(rt, input.build(rt), plain);
      }
    }
  }
}

TEST_CASE("a hub does not cost the square of its degree") {
  runtime rt;
  constexpr graph::vertex leaves = 1'000'000;
  const auto built = star(leaves + 1, leaves / 2, graph::direction::undirected).build(rt);
  CHECK(graph::count_triangles(rt, built) == 0);
  CHECK(std::ranges::count(graph::lcc(rt, built), 0.0) == leaves + 1);
}

TEST_CASE("a fan too large for the workers' own credits has the plain coefficients") {
  runtime rt;
  for (const auto kind : both_kinds) check_clustering(rt, with_hub(chain(270'000, kind), 1000));
}

}  // namespace
}  // namespace lockstep::test
