#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include <lockstep/graph/load.hpp>
#include <lockstep/graph/save.hpp>

#include "../samples.hpp"
#include "binary/layout.hpp"
#include "binary/read_binary.hpp"
#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::test {
namespace {

using graph::direction;
using graph::graph_builder;
using graph::merging;
using graph::weighting;

std::string saved(runtime& rt, const graph::csr_graph& g) {
  std::string bytes;
  graph::save(rt, g, [&](std::span<const std::byte> more) {
    for (const std::byte each : more) bytes += static_cast<char>(each);
  });
  return bytes;
}

graph::csr_graph opened(runtime& rt, std::string_view bytes,
                        const graph::load_options& options = {.weights = weighting::if_present}) {
  const auto view = std::as_bytes(std::span(bytes));
  bool has_weights = false;
  return graph::read_binary(
      rt, detail::shared_array<std::byte>::adopt(std::vector(view.begin(), view.end())), options,
      has_weights);
}

/// All that can be asked of a graph.
std::string in_full(const graph::csr_graph& g) {
  std::ostringstream text;
  text << g.directed() << g.weighted() << ' ' << g.edge_count() << ' ' << g.self_loop_count() << ' '
       << g.merged_duplicates();
  for (graph::vertex v = 0; v < g.vertex_count(); ++v) {
    text << '\n' << g.name(v) << '=' << g.label(v);
    for (const graph::adjacency* lists : {&g.out(), &g.in()}) {
      text << " |";
      for (std::size_t arc : lists->arcs(v)) {
        text << ' ' << lists->targets()[arc] << ':' << lists->weights()[arc];
      }
    }
  }
  return text.str();
}

/// It has every kind of array that a file can.
graph::graph_parts rich_parts(runtime& rt) {
  const sample input{.vertices = 3,
                     .edges = {{0, 1}, {0, 1}, {1, 2}, {2, 2}, {0, 2}},
                     .weights = {0.1, 2, 3, 4, 5}};
  graph::graph_parts parts = graph_builder::parts_of(input.build(rt));
  parts.names = {graph::vertex_words::adopt("abbé", {0, 1, 3, 5}),
                 graph::vertex_words::adopt("AnnZoë", {0, 3, 3, 7})};
  return parts;
}

TEST_CASE("a saved graph opens as it was, however its duplicates are to be merged") {
  runtime rt;
  const auto kind = GENERATE(direction::directed, direction::undirected);
  const auto step = GENERATE(1.0, 0.1);
  const sample plain = random_sample(1, 300, 3000, kind);
  sample weighted = with_weights(plain, 2, step);
  const std::string bytes = saved(rt, weighted.build(rt));

  CHECK(in_full(opened(rt, bytes)) == in_full(weighted.build(rt)));
  CHECK(in_full(opened(rt, bytes, {})) == in_full(plain.build(rt)));
  weighted.duplicates = merging::min;
  const auto shortest =
      opened(rt, bytes, {.weights = weighting::required, .duplicates = merging::min});
  CHECK(in_full(shortest) == in_full(weighted.build(rt)));
  CHECK((saved(rt, shortest) == saved(rt, weighted.build(rt))));
}

TEST_CASE("empty graphs and every kind of name are kept") {
  runtime rt;
  graph::graph_parts parts = rich_parts(rt);
  using names = graph::vertex_names;
  for (const names& each : {parts.names, names{names::first_number{7}},
                            names{names::numbers::adopt(std::vector<std::uint32_t>{2, 30, 400})}}) {
    parts.names = each;
    const auto original = graph_builder::assemble(rt, parts);
    const auto copy = opened(rt, saved(rt, original));
    CHECK(in_full(copy) == in_full(original));
    CHECK(copy.find(original.name(2)) == 2U);
    CHECK_FALSE(copy.find("0" + original.name(2)));
    CHECK_FALSE(copy.find("10"));
  }
  for (const sample& input : {sample{}, sample{1}}) {
    CHECK(in_full(opened(rt, saved(rt, input.build(rt)))) == in_full(input.build(rt)));
  }
}

TEST_CASE("the bytes of a saved graph do not depend on the workers") {
  runtime one({.workers = 1});
  runtime three({.workers = 3});
  const sample input = random_sample(3, 50'000, 300'000, direction::undirected);
  CHECK((saved(one, input.build(one)) == saved(three, input.build(three))));
}

TEST_CASE("a saved graph can lose its direction, but not gain one or weights") {
  runtime rt;
  sample input = random_sample(4, 100, 900, direction::directed);
  const std::string directed = saved(rt, input.build(rt));
  input.kind = direction::undirected;
  CHECK(in_full(opened(rt, directed, {.direction = direction::undirected})) ==
        in_full(input.build(rt)));
  CHECK_THROWS_WITH(opened(rt, saved(rt, input.build(rt)), {.direction = direction::directed}),
                    says("is undirected"));
  CHECK_THROWS_WITH(opened(rt, directed, {.weights = weighting::required}), says("no weights"));
}

TEST_CASE("a saved negative weight is refused unless it is allowed") {
  runtime rt;
  const auto bytes = saved(rt, sample{.vertices = 2, .edges = {{1, 0}}, .weights = {-2}}.build(rt));
  CHECK_THROWS_WITH(opened(rt, bytes), says("from 1 to 0 weighs -2"));
  CHECK(
      opened(rt, bytes, {.weights = weighting::required, .any_weights = true}).out().weights()[0] ==
      -2);
}

TEST_CASE("any changed byte and any change of length is noticed") {
  runtime rt({.workers = 1});
  const std::string bytes = saved(rt, graph_builder::assemble(rt, rich_parts(rt)));
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    CAPTURE(i);
    std::string changed = bytes;
    changed[i] ^= 0x10;
    REQUIRE_THROWS_WITH(opened(rt, changed), says("damaged"));
    REQUIRE_THROWS_WITH(opened(rt, bytes.substr(0, i)), says("cut short"));
  }
  CHECK_THROWS_WITH(opened(rt, bytes + bytes), says("more follows"));
}

TEST_CASE("a file with good checksums must still hold a graph") {
  runtime rt;
  graph::graph_parts parts = rich_parts(rt);
  const auto refuses = [&](const std::string& cause) {
    CHECK_THROWS_WITH(opened(rt, saved(rt, graph_builder::assemble(rt, parts)),
                             {.weights = weighting::required, .duplicates = merging::min}),
                      says(cause));
    parts = rich_parts(rt);
  };
  const auto replace = []<class T>(detail::shared_array<T>& array, std::vector<T> items) {
    array = detail::shared_array<T>::adopt(std::move(items));
  };
  replace(parts.out.offsets, {0, 9, 3, 4});
  refuses("rows overlap");
  replace(parts.out.targets, {1, 3, 2, 2});
  refuses("a vertex that there is not");
  replace(parts.out.targets, {2, 1, 2, 2});
  refuses("out of order");
  replace(parts.out.targets, {1, 2, 0, 2});
  refuses("both its ends");
  replace(parts.out.other_weights, {{4, 1}});
  refuses("an arc that there is not");
  parts.self_loops = 0;
  refuses("self-loops");
  parts.names.labels = graph::vertex_words::adopt("ab", {0, 5, 1, 2});
  refuses("names overlap");
}

TEST_CASE("a later version is refused by its number") {
  runtime rt;
  std::string bytes = saved(rt, sample{1}.build(rt));
  graph::binary::header head{};
  std::memcpy(&head, bytes.data(), sizeof head);
  head.version = 99;
  head.header_checksum = head.checksum();
  std::memcpy(bytes.data(), &head, sizeof head);
  CHECK_THROWS_WITH(opened(rt, bytes), says("version 99"));
}

TEST_CASE("a file of version 1 opens whole") {
  runtime rt;
  bool has_weights = false;
  const auto stored = graph::read_binary(rt, graph::map_file(LOCKSTEP_STORED_GRAPH),
                                         {.weights = weighting::required}, has_weights);
  CHECK(in_full(stored) ==
        "11 4 1 1\na=Ann | 1:2.1 2:5 |\nbb= | 2:3 | 0:2.1\né=Zoë | 2:4 | 0:5 1:3 2:4");
}

TEST_CASE("saving names a file that it cannot write") {
  runtime rt;
  const scratch_folder folder;
  CHECK_THROWS_WITH(graph::save(rt, sample{}.build(rt), folder.path() / "absent" / "g.lsg"),
                    says("cannot write") && says("g.lsg"));
}

}  // namespace
}  // namespace lockstep::test
