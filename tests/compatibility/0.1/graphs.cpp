#include <array>
#include <atomic>
#include <cmath>
#include <fstream>

#include <lockstep/graph/bfs.hpp>
#include <lockstep/graph/cdlp.hpp>
#include <lockstep/graph/communities.hpp>
#include <lockstep/graph/frontier.hpp>
#include <lockstep/graph/generate.hpp>
#include <lockstep/graph/load.hpp>
#include <lockstep/graph/pagerank.hpp>
#include <lockstep/graph/save.hpp>
#include <lockstep/graph/sssp.hpp>
#include <lockstep/graph/triangles.hpp>
#include <lockstep/graph/vertex_program.hpp>
#include <lockstep/graph/wcc.hpp>
#include <lockstep/load_error.hpp>
#include <lockstep/runtime.hpp>

#include "expect.hpp"

namespace user {
namespace {

namespace graph = lockstep::graph;
using graph::csr_graph;
using graph::vertex;

/// A triangle a, b, c, and an edge d, e.
csr_graph load_edges(lockstep::runtime& rt) {
  using graph::format;
  std::ofstream("edges.csv") << "x;y;w\na;b;1\nb;c;2\nc;a;4\nd;e;1,5\nd;e;9\n";
  const auto on_read = [](const graph::file_facts& facts) {
    expect(graph::name_of(facts.format) == "edge list" && facts.has_weights);
  };
  const csr_graph read = graph::load(rt, "edges.csv",
                                     graph::load_options{.format = format::edge_list,
                                                         .direction = graph::direction::undirected,
                                                         .separator = ';',
                                                         .header = true,
                                                         .from_column = "x",
                                                         .to_column = "y",
                                                         .weight_column = "w",
                                                         .weights = graph::weighting::required,
                                                         .duplicates = graph::merging::min,
                                                         .any_weights = false,
                                                         .missing_weight = 1,
                                                         .decimal_mark = ',',
                                                         .memory_limit = 1 << 30,
                                                         .on_read = on_read,
                                                         .on_warning = [](const std::string&) {}});
  std::uintmax_t bytes = 0;
  graph::save(rt, read, "edges.lsg");
  graph::save(rt, read, [&](std::span<const std::byte> part) { bytes += part.size(); });
  expect(std::filesystem::file_size("edges.lsg") == bytes);
  expect(thrown_by<lockstep::load_error>([&] { graph::load(rt, "absent"); }).line() == 0);
  static_assert(differ(format::matrix_market, format::metis, format::dimacs, format::graphalytics,
                       format::pajek, format::gml, format::graphml, format::binary));
  static_assert(differ(graph::weighting::ignored, graph::weighting::if_present));
  return read;
}

void building(lockstep::runtime& rt) {
  const std::array edges{graph::edge{.from = 0, .to = 1}, graph::edge{0, 1}};
  const auto kind = graph::direction::directed;
  const csr_graph plain = graph::from_edges(rt, 2, edges, kind);
  expect(plain.directed() && plain.in().degree(1) == 1 && edges[0] == edges[1]);
  expect(graph::unit_weights{}[0] == plain.out().weights()[0]);
  const csr_graph heavy =
      graph::from_edges(rt, 2, edges, std::array{1.0, 2.0}, kind, graph::merging::sum);
  expect(heavy.out().weights().visit([](auto stored) { return stored[0] == 3; }));
  const graph::generate_options how{.seed = 1, .direction = kind, .weighted = true};
  expect(graph::generate(rt, "grid:3", how).edge_count() == 12);
  thrown_by<graph::bad_recipe>([&] { graph::generate(rt, "soup"); });
}

void looking(const csr_graph& g) {
  expect(g.vertex_count() == 5 && g.vertex_count() < graph::max_vertices && g.edge_count() == 4);
  expect(g.self_loop_count() == 0 && g.merged_duplicates() == 1 && g.weighted());
  const graph::weight_summary& weights = g.weight_summary();
  expect(weights.min == 1 && weights.max == 4 && weights.mean > 2 && !weights.whole);
  expect(g.name(0) == "a" && g.find("e") == 4U && !g.has_labels() && g.label(0).empty());
  const graph::adjacency& lists = g.out();
  const graph::arc_weights& of_arcs = lists.weights();
  expect(lists.offsets()[1] == lists.arcs(0).stop() &&
         lists.targets()[0] == lists.neighbours(0)[0]);
  static_assert(std::forward_iterator<graph::arc_range::iterator>);
  const graph::arc_range arcs(lists, 0);
  const graph::weighted_arc last = arcs[arcs.size() - 1];
  expect(last.neighbour == 2 && last.weight == of_arcs[1]);
  expect(!arcs.empty() && arcs.begin() != arcs.end());
}

void algorithms(lockstep::runtime& rt, const csr_graph& g) {
  const graph::bfs_result hops = graph::bfs(rt, g, 0);
  expect(hops.reached == 3 && hops.max_depth == 1 && hops.depths[4] == graph::unreached);
  const graph::sssp_result paths = graph::sssp(rt, g, 0, graph::sssp_options{.delta = 2});
  expect(paths.distances[2] == 3 && paths.reached == 3 && paths.delta == 2);
  const graph::wcc_result parts = graph::wcc(rt, g);
  expect(parts.count == 2 && parts.labels[4] == 3);
  const graph::cdlp_result taken =
      graph::cdlp(rt, g, graph::cdlp_options{.iterations = 2, .guard = nullptr});
  expect(taken.labels[2] == 0 && taken.count == 3 && taken.supersteps == 2 && !taken.converged);
  expect(graph::count_triangles(rt, g) == 1 && graph::lcc(rt, g)[0] == 1);

  const graph::community_options how{.resolution = 1, .seed = 1, .iterations = 2, .guard = nullptr};
  const graph::community_result found = graph::leiden(rt, g, how);
  expect(found.count == 2 && found.levels > 0 && graph::louvain(rt, g, how).count == 2);
  expect(found.modularity == graph::modularity(rt, g, found.labels, 1));

  const graph::pagerank_options from_a{.damping = 0.5,
                                       .iterations = std::nullopt,
                                       .tolerance = 1e-9,
                                       .max_iterations = 100,
                                       .sources = {graph::teleport{.to = 0, .weight = 1}},
                                       .devices = {},
                                       .guard = nullptr};
  graph::check(from_a);
  const graph::pagerank_result<double> ranks = graph::pagerank<double>(rt, g, from_a);
  expect(ranks.converged && ranks.supersteps < 100 && ranks.values[4] == 0);
  expect(ranks.prepare_seconds + ranks.run_seconds > 0);
  expect(std::abs(graph::pagerank(rt, g).values[4] - 0.2F) < 1e-4F);
}

void traversing(graph::traversal& walk) {
  std::atomic<std::size_t> calls = 0;
  graph::frontier front = walk.start(0);
  walk.discover(front, [&](vertex) { ++calls; });
  expect(front.size() == 2 && walk.discovered(2) && !walk.discovered(3));
  walk.filter(front, [](vertex v) { return v == 1; });
  walk.for_each(front, [&](vertex) { ++calls; });
  walk.for_each_block([&](lockstep::range block) { calls += block.size(); });
  expect(calls == 8 && walk.select().size() == 5);

  front = walk.start(std::array<vertex, 1>{3});
  walk.advance(front, [](vertex, vertex to) { return to == 4; });
  walk.advance(
      front, [](vertex, vertex, double weight) { return weight == 1.5; },
      [](vertex) { return true; }, graph::heading::backward);
  expect(front.size() == 1 && walk.select([](vertex) { return false; }).empty());
  static_assert(differ(graph::heading::forward, graph::heading::backward));
}

void vertex_programs(lockstep::runtime& rt, const csr_graph& g) {
  using counting = graph::vertex_program<int, int, lockstep::sum, int, lockstep::sum>;
  using context = graph::vertex_context<int, int, lockstep::sum, int, lockstep::sum>;
  static_assert(std::is_same_v<context::value_type, context::message_type>);
  static_assert(std::is_same_v<context::aggregate_type, int>);
  const auto count = [](counting::context& self) {
    expect(self.out_arcs().size() == self.out_degree() &&
           self.in_arcs().size() == self.in_degree());
    expect(self.aggregated() == (self.superstep() == 0 ? 0 : 5));
    self.value() = self.received_or(0);
    self.send(self.id(), 1);
    self.send_to_out_neighbours(10);
    self.send_to_in_neighbours(100);
    self.send_to_all_neighbours(1000);
    self.aggregate(1);
  };
  const counting::options how{.max_supersteps = 2,
                              .until = [](int total) { return total < 0; },
                              .stop = {},
                              .delivery = graph::delivery::pull};
  const counting::result end = counting::run(rt, g, count, how);
  expect(end.values[0] == 2221 && end.aggregate == 5 && end.supersteps == 2 && !end.converged);

  using quiet = graph::vertex_program<int, int, graph::uncombined, graph::no_aggregate>;
  const auto rest = [](quiet::context& self) {
    if (self.messages().empty()) self.halt();
  };
  expect(quiet::run(rt, g, rest).converged);
  static_assert(differ(graph::delivery::automatic, graph::delivery::push));
}

}  // namespace

void use_graphs() {
  lockstep::runtime rt;
  const csr_graph g = load_edges(rt);
  building(rt);
  looking(g);
  algorithms(rt, g);
  graph::traverse(rt, g, traversing);
  vertex_programs(rt, g);
}

}  // namespace user
