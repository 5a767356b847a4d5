#include <algorithm>
#include <atomic>
#include <latch>
#include <stdexcept>
#include <thread>
#include <vector>

#include <lockstep/graph/frontier.hpp>
#include <lockstep/stop_scope.hpp>

#include "../samples.hpp"
#include "support/catch.hpp"
#include "traversal/batches.hpp"

namespace lockstep::test {
namespace {

using graph::frontier;
using graph::heading;
using graph::traversal;
using graph::traversing::batches;
using tally = std::vector<unsigned>;

void count_up(unsigned& count, unsigned by = 1) { std::atomic_ref(count) += by; }

/// How often the frontier holds each vertex.
tally members(traversal& walk, const frontier& front, std::size_t vertices) {
  tally counts(vertices);
  walk.for_each(front, [&](graph::vertex v) { count_up(counts[v]); });
  return counts;
}

template <class Test>
tally those(std::size_t vertices, Test test) {
  tally counts(vertices);
  for (graph::vertex v = 0; v < vertices; ++v) counts[v] = test(v) ? 1 : 0;
  return counts;
}

graph::csr_graph skewed_graph(runtime& rt) {
  return with_weights(random_sample(1, 30'000, 150'000, graph::direction::directed), 1).build(rt);
}

TEST_CASE("frontiers are selected, filtered and copied") {
  runtime rt({.workers = GENERATE(1U, 2U, 3U, 8U)});
  const std::size_t n = GENERATE(0U, 5U, 50'001U);
  graph::traverse(rt, sample{.vertices = n}.build(rt), [&](traversal& walk) {
    CHECK(walk.select().size() == n);
    const frontier even = walk.select([](graph::vertex v) { return v % 2 == 0; });
    frontier sixth = even;
    walk.filter(sixth, [](graph::vertex v) { return v % 3 == 0; });
    CHECK((members(walk, even, n) == those(n, [](graph::vertex v) { return v % 2 == 0; })));
    CHECK((members(walk, sixth, n) == those(n, [](graph::vertex v) { return v % 6 == 0; })));
    CHECK(sixth.size() == (n + 5) / 6);
    CHECK(members(walk, frontier(), n) == tally(n));
  });
}

TEST_CASE("advance follows each wanted arc once, whether it pushes or pulls") {
  runtime rt({.workers = GENERATE(1U, 2U, 3U, 8U)});
  const auto graph = skewed_graph(rt);
  const std::size_t n = graph.vertex_count();
  const auto wanted = [](graph::vertex v) { return v % 5 != 0; };

  graph::traverse(rt, graph, [&](traversal& walk) {
    for (const heading way : {heading::forward, heading::backward}) {
      for (const graph::vertex spacing : {1000U, 8U, 2U}) {  // Alone, shared and pulled.
        const graph::adjacency& lists = way == heading::forward ? graph.out() : graph.in();
        tally expected(n);
        tally hit(n);
        for (graph::vertex from = 0; from < n; from += spacing) {
          for (const std::size_t arc : lists.arcs(from)) {
            const graph::vertex to = lists.targets()[arc];
            if (!wanted(to)) continue;
            expected[to] += from + static_cast<unsigned>(lists.weights()[arc]);
            if (lists.weights()[arc] > 9) hit[to] = 1;
          }
        }

        tally sums(n);
        const auto add = [&](graph::vertex from, graph::vertex to, double weight) {
          count_up(sums[to], from + static_cast<unsigned>(weight));
          return weight > 9;
        };
        frontier front = walk.select([=](graph::vertex v) { return v % spacing == 0; });
        walk.advance(front, add, wanted, way);
        CAPTURE(spacing, way);
        CHECK((sums == expected));
        CHECK((members(walk, front, n) == hit));
      }
    }
  });
}

TEST_CASE("discover agrees with advance, through filters and fresh starts") {
  runtime rt({.workers = GENERATE(1U, 2U, 3U, 8U)});
  const auto graph = skewed_graph(rt);
  const std::size_t n = graph.vertex_count();
  const auto passable = [](graph::vertex v) { return v % 7 != 0; };

  graph::traverse(rt, graph, [&](traversal& walk) {
    for (const graph::vertex first : {10U, 20'000U}) {
      const std::vector<graph::vertex> sources{first, first + 1, first, first + 2};
      frontier front = walk.start(sources);
      REQUIRE(front.size() == 3);
      tally seen = members(walk, front, n);
      for (int level = 0; !front.empty(); ++level) {
        frontier expected = front;
        walk.advance(expected, [&](graph::vertex, graph::vertex to) { return seen[to] == 0; });
        walk.discover(front, [&](graph::vertex v) { count_up(seen[v]); });
        REQUIRE(front.size() == expected.size());
        REQUIRE((members(walk, front, n) == members(walk, expected, n)));
        if (level % 2 == 0) walk.filter(front, passable);
      }
      CHECK((seen == those(n, [&](graph::vertex v) { return walk.discovered(v); })));
      CHECK(std::ranges::count(seen, 1) > std::ssize(seen) / 2);
    }
  });
}

TEST_CASE("a hub's arcs are shared, and a small frontier's stay on the calling thread") {
  runtime rt({.workers = 3});
  const auto graph = star(100'000, 0, graph::direction::undirected).build(rt);
  graph::traverse(rt, graph, [&](traversal& walk) {
    // Each worker's first batch waits for the others', so this ends only if all get one.
    std::latch all_have_some(3);
    tally arcs(3);
    batches::for_each(walk, walk.start(0), [&](std::size_t worker, auto batch) {
      if (arcs[worker] == 0) all_have_some.arrive_and_wait();
      for (const auto& run : batch) arcs[worker] += run.count;
    });
    CHECK(arcs[0] + arcs[1] + arcs[2] == 99'999);

    std::thread::id visitor;
    frontier leaf = walk.start(5);
    walk.discover(leaf, [&](graph::vertex) { visitor = std::this_thread::get_id(); });
    CHECK(visitor == std::this_thread::get_id());
  });
}

TEST_CASE("an exception comes out of the operation, and the traversal goes on") {
  runtime rt({.workers = GENERATE(1U, 2U, 3U, 8U)});
  constexpr std::size_t n = 60'000;
  const auto graph = star(n, 0, graph::direction::undirected).build(rt);
  const auto trip = [](graph::vertex v) {
    if (v == n - 9) throw std::domain_error("tripped");
    return true;
  };

  graph::traverse(rt, graph, [&](traversal& walk) {
    const auto check_recovery = [&] {
      frontier front = walk.start(1);
      walk.discover(front, [](graph::vertex) {});
      CHECK(front.size() == 1);
      walk.advance(front, [](graph::vertex, graph::vertex) { return true; });
      CHECK(front.size() == n - 1);
    };
    CHECK_THROWS_AS(walk.select(trip), std::domain_error);
    check_recovery();
    frontier hub = walk.start(0);
    CHECK_THROWS_AS(walk.discover(hub, trip), std::domain_error);
    check_recovery();
    hub = walk.start(0);
    CHECK_THROWS_AS(walk.advance(hub, [&](graph::vertex, graph::vertex to) { return trip(to); }),
                    std::domain_error);
    check_recovery();
  });

  const auto uncaught = [&](traversal& walk) { walk.for_each(walk.select(), trip); };
  CHECK_THROWS_AS(graph::traverse(rt, graph, uncaught), std::domain_error);
  graph::traverse(rt, graph, [&](traversal& walk) { CHECK(walk.select().size() == n); });
}

TEST_CASE("a helper's exception reaches the body") {
  runtime rt({.workers = 2});
  graph::traverse(rt, sample{.vertices = 1}.build(rt), [&](traversal& walk) {
    frontier front;
    const auto supply = [](std::size_t worker, std::vector<graph::vertex>&) {
      if (worker == 1) throw std::domain_error("tripped");
    };
    CHECK_THROWS_AS(batches::assemble(walk, front, 2, 1'000'000, supply), std::domain_error);
  });
}

TEST_CASE("a stop scope ends a traversal between its operations, never within one") {
  runtime rt({.workers = 2});
  const auto graph = sample{.vertices = 1}.build(rt);
  std::stop_source source;
  const stop_scope scope(source.get_token());
  bool has_assembled = false;
  const auto body = [&](traversal& walk) {
    frontier front;
    batches::assemble(walk, front, 2, 1'000'000,
                      [&](std::size_t, auto&) { source.request_stop(); });
    has_assembled = true;
    walk.for_each_block([](range) { FAIL("it went on"); });
  };
  CHECK_THROWS_AS(graph::traverse(rt, graph, body), cancelled);
  CHECK(has_assembled);
}

TEST_CASE("misuse of a traversal is an error") {
  runtime rt({.workers = 2});
  frontier foreign;
  graph::traverse(rt, sample{.vertices = 9}.build(rt),
                  [&](traversal& walk) { foreign = walk.start(8); });

  const auto graph = sample{.vertices = 4}.build(rt);
  graph::traverse(rt, graph, [&](traversal& walk) {
    CHECK_THROWS_WITH(walk.start(4), says("vertex 4"));
    CHECK_THROWS_WITH(walk.discover(foreign, [](graph::vertex) {}), says("of 9 vertices"));
    CHECK_THROWS_WITH(walk.for_each_block([&](range) { walk.start(0); }), says("callback"));
    CHECK_THROWS_AS(graph::traverse(rt, graph, [](traversal&) {}), error);
  });
}

}  // namespace
}  // namespace lockstep::test
