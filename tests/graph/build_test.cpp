#include <algorithm>
#include <cmath>
#include <random>
#include <utility>
#include <vector>

#include <lockstep/graph/generate.hpp>

#include "graph_files.hpp"
#include "support/catch.hpp"

using namespace lockstep;
using namespace lockstep::graph;
using test::says;
using test::spelled;

namespace {

using arc_list = std::vector<std::pair<vertex, vertex>>;

arc_list arcs_of(const adjacency& rows) {
  arc_list arcs;
  for (vertex v = 0; v + 1 < rows.offsets().size(); ++v) {
    for (const vertex w : rows.neighbours(v)) arcs.emplace_back(v, w);
  }
  return arcs;
}

arc_list plain_arcs(const std::vector<edge>& edges, bool forward, bool backward) {
  arc_list arcs;
  for (const auto [from, to] : edges) {
    if (forward) arcs.emplace_back(from, to);
    if (backward) arcs.emplace_back(to, from);
  }
  std::sort(arcs.begin(), arcs.end());
  arcs.erase(std::unique(arcs.begin(), arcs.end()), arcs.end());
  return arcs;
}

std::size_t highest_degree(const csr_graph& g) {
  std::size_t highest = 0;
  for (vertex v = 0; v < g.vertex_count(); ++v) highest = std::max(highest, g.out().degree(v));
  return highest;
}

}  // namespace

TEST_CASE("duplicates merge, and self-loops are counted") {
  runtime rt({.workers = 2});
  const std::vector<edge> edges = {{2, 0}, {0, 2}, {1, 1}, {2, 0}, {1, 1}};

  const csr_graph directed = from_edges(rt, 4, edges, direction::directed);
  CHECK(spelled(directed) == "0>2 1>1 2>0");
  CHECK(directed.vertex_count() == 4);
  CHECK(directed.edge_count() == 3);
  CHECK(directed.merged_duplicates() == 2);
  CHECK(directed.self_loop_count() == 1);

  const csr_graph undirected = from_edges(rt, 4, edges, direction::undirected);
  CHECK(spelled(undirected) == "0-2 1-1");
  CHECK(undirected.edge_count() == 2);
  CHECK(undirected.merged_duplicates() == 3);
  CHECK(undirected.out().degree(1) == 1);
  CHECK(&undirected.in() == &undirected.out());
}

TEST_CASE("a graph may be empty, but an edge may not leave it") {
  runtime rt({.workers = 2});
  CHECK(from_edges(rt, 0, {}, direction::directed).in().offsets().size() == 1);
  CHECK(from_edges(rt, 3, {}, direction::undirected).out().degree(2) == 0);
  const std::vector<edge> edges = {{0, 1}, {1, 3}, {7, 0}};
  CHECK_THROWS_WITH(from_edges(rt, 3, edges, direction::directed), says("edge 1 joins 1 and 3"));
  CHECK_THROWS_WITH(from_edges(rt, max_vertices + 1, {}, direction::directed), says("limit"));
}

TEST_CASE("rows match a plain sort, for narrow and wide keys and for stars") {
  const auto [vertices, count] = GENERATE(table<vertex, std::size_t>(
      {{1, 300}, {2, 300}, {257, 1000}, {5000, 150'000}, {65'536, 500}, {1'200'001, 140'000}}));
  const bool star = GENERATE(false, true);
  CAPTURE(vertices, count, star);
  std::mt19937 random(vertices);
  std::uniform_int_distribution<vertex> any(0, vertices - 1);
  std::vector<edge> edges(count);
  for (edge& e : edges) e = {any(random), star ? vertices - 1 : any(random)};

  runtime rt({.workers = 3});
  const csr_graph directed = from_edges(rt, vertices, edges, direction::directed);
  CHECK((arcs_of(directed.out()) == plain_arcs(edges, true, false)));
  CHECK((arcs_of(directed.in()) == plain_arcs(edges, false, true)));
  const csr_graph undirected = from_edges(rt, vertices, edges, direction::undirected);
  CHECK((arcs_of(undirected.out()) == plain_arcs(edges, true, true)));
}

TEST_CASE("a grid joins each vertex to those beside it") {
  runtime rt({.workers = 2});
  CHECK(spelled(generate(rt, "grid:3")) == "0-1 0-3 1-2 1-4 2-5 3-4 3-6 4-5 4-7 5-8 6-7 7-8");
  CHECK(spelled(generate(rt, "grid:2", {.direction = direction::directed})) == "0>1 0>2 1>3 2>3");
  CHECK(generate(rt, "grid:1").vertex_count() == 1);
}

TEST_CASE("a random graph depends on its seed and not on the workers") {
  const std::string recipe = GENERATE("kron:11", "uniform:11");
  runtime one({.workers = 1});
  runtime five({.workers = 5});
  const csr_graph g = generate(one, recipe, {.seed = 7});
  CHECK(g.vertex_count() == 2048);
  CHECK(g.edge_count() + g.merged_duplicates() == 16 * std::uint64_t{2048});
  CHECK((arcs_of(g.out()) == arcs_of(generate(five, recipe, {.seed = 7}).out())));
  CHECK((arcs_of(g.out()) != arcs_of(generate(one, recipe, {.seed = 7 + (1ULL << 32)}).out())));
}

TEST_CASE("a Kronecker graph has as many distinct edges as Graph500's parameters predict") {
  // A cell reached through quadrants A, B or C, and D so many times each has a known chance.
  constexpr int scale = 13;
  const auto factorial = [](int n) { return std::tgamma(n + 1); };
  double expected = 0;
  for (int a = 0; a <= scale; ++a) {
    for (int d = 0; a + d <= scale; ++d) {
      const int bc = scale - a - d;
      const double cells =
          factorial(scale) / (factorial(a) * factorial(bc) * factorial(d)) * std::pow(2, bc);
      const double chance = std::pow(0.57, a) * std::pow(0.19, bc) * std::pow(0.05, d);
      expected += cells * -std::expm1(-chance * (16 << scale));
    }
  }
  runtime rt({.workers = 2});
  const csr_graph kron = generate(rt, "kron:13", {.direction = direction::directed});
  CHECK(static_cast<double>(kron.edge_count()) == Approx(expected).epsilon(0.005));
  CHECK(kron.out().degree(0) < highest_degree(kron));  // the hub has been shuffled away
  CHECK(highest_degree(generate(rt, "uniform:13")) < 70);
}

TEST_CASE("a bad recipe is refused") {
  runtime rt({.workers = 1});
  for (const char* recipe :
       {"", "kron", "kron:", "kron:0", "kron:31", "kron:-1", "kron:8x", "grid:99999", "ring:5"}) {
    CAPTURE(recipe);
    CHECK_THROWS_AS(generate(rt, recipe), bad_recipe);
  }
}
