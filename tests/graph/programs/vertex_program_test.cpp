#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include <lockstep/graph/generate.hpp>
#include <lockstep/graph/vertex_program.hpp>

#include "../samples.hpp"
#include "serial_pregel.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

using graph::delivery;
using graph::direction;
using graph::vertex;

constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();

sample path(vertex vertices, direction kind) {
  sample made{.vertices = vertices, .kind = kind};
  for (vertex v = 1; v < vertices; ++v) made.edges.push_back({v - 1, v});
  return made;
}

/// Vertices 70 and 130 are hubs of several pieces: one by its in-arcs and one by its out-arcs.
sample with_hubs(direction kind) {
  sample made = random_sample(5, 14'000, 10'000, kind);
  for (vertex v = 0; v < made.vertices; ++v) {
    made.edges.push_back({v, 70});
    if (v % 3 != 0) made.edges.push_back({130, v});
  }
  return made;
}

std::vector<graph::csr_graph> sample_graphs() {
  runtime rt({.workers = 1});
  std::vector<graph::csr_graph> graphs;
  for (const direction kind : {direction::directed, direction::undirected}) {
    for (const sample& each :
         {sample{.kind = kind}, sample{.vertices = 1, .edges = {{0, 0}}, .kind = kind},
          sample{.vertices = 64, .kind = kind}, star(65, 64, kind), path(130, kind),
          with_weights(random_sample(1, 3000, 12'000, kind), 2, 0.1), with_hubs(kind)}) {
      graphs.push_back(each.build(rt));
    }
  }
  return graphs;
}

/// Calls `check(runtime, delivery)` for each number of workers and each delivery.
void for_each_setup(const std::function<void(runtime&, delivery)>& check) {
  for (const auto& [workers, way] :
       {std::pair(1U, delivery::automatic), std::pair(2U, delivery::push),
        std::pair(3U, delivery::pull), std::pair(8U, delivery::automatic)}) {
    INFO("workers: " << workers);
    runtime rt({.workers = workers});
    check(rt, way);
  }
}

template <class Program, class Compute>
void check_against_serial(const Compute& compute, std::size_t limit = no_limit) {
  for (const graph::csr_graph& g : sample_graphs()) {
    INFO("vertices: " << g.vertex_count() << ", directed: " << g.directed());
    const auto at_vertex = [&](auto& self) { compute(self, g.vertex_count()); };
    const serial_pregel<Program> expected(g, at_vertex, limit);
    for_each_setup([&](runtime& rt, delivery way) {
      const auto found = Program::run(rt, g, at_vertex, {.max_supersteps = limit, .delivery = way});
      CHECK(std::ranges::equal(found.values, expected.values));
      CHECK((found.aggregate == expected.total));
      CHECK(found.supersteps == expected.supersteps);
      CHECK(found.converged == expected.converged());
    });
  }
}

/// A polynomial hash of a sequence. Its sum is associative but does not commute, so it changes if a
/// message is lost, repeated or out of order.
struct digest {
  std::uint64_t hash = 7;
  std::uint64_t scale = 0x9e3779b97f4a7c15;

  friend digest operator+(digest a, digest b) {
    return {a.hash * b.scale + b.hash, a.scale * b.scale};
  }
  friend bool operator==(digest, digest) = default;
};

/// Uses everything that a vertex can do. Some supersteps are dense and some all but empty.
constexpr auto chatter = [](auto& self, std::size_t vertices) {
  digest& own = self.value();
  own = own + digest{self.id()} + self.aggregated();
  for (const digest& message : self.messages()) own = own + message;
  std::uint64_t dice = own.hash;
  const auto roll = [&dice](std::size_t sides) {
    dice = (dice ^ dice >> 29) * 0xbf58476d1ce4e5b9 + 1;
    return (dice >> 32) % sides;
  };

  const std::size_t step = self.superstep();
  if (step <= 1) self.send_to_out_neighbours(digest{roll(1000)});
  if (step == 2 && roll(2) == 0) self.send_to_out_neighbours(digest{roll(1000)});
  if (step == 3) self.send_to_in_neighbours(digest{roll(1000)});
  const std::size_t rarity = step <= 4 ? 4 : std::max<std::size_t>(4, vertices / 20);
  while (step != 0 && roll(step == 7 ? 2 : rarity) == 0) {
    const digest message{roll(1000)};
    switch (roll(6)) {
      case 0:
        self.send_to_out_neighbours(message);
        break;
      case 1:
        self.send_to_in_neighbours(message);
        break;
      case 2:
        self.send_to_all_neighbours(message);
        break;
      case 3:
        self.send(70 % vertices, message);
        break;
      default:
        self.send(roll(vertices), message);
    }
  }
  if (step != 2 && roll(2) == 0) self.aggregate(own);
  if (step != 0 && roll(4) != 0) self.halt();
};

TEST_CASE("a combiner and an aggregator see their operands in the senders' order") {
  check_against_serial<graph::vertex_program<digest, digest, sum, digest>>(chatter, 12);
}

TEST_CASE("without a combiner, a vertex sees every message in the senders' order") {
  check_against_serial<graph::vertex_program<digest, digest, graph::uncombined, digest>>(chatter,
                                                                                         12);
}

TEST_CASE("shortest paths send along weighted arcs until all have halted") {
  using paths = graph::vertex_program<double, double, min, std::size_t>;
  check_against_serial<paths>([](auto& self, std::size_t) {
    constexpr double far = std::numeric_limits<double>::infinity();
    if (self.superstep() == 0) self.value() = far;
    const double offer = self.id() == 0 ? 0 : self.received_or(far);
    if (offer < self.value()) {
      self.value() = offer;
      for (const auto [neighbour, weight] : self.out_arcs()) self.send(neighbour, offer + weight);
    }
    self.aggregate(1);
    self.halt();
  });
}

/// One instantiation serves all the cases below.
using floats = graph::vertex_program<float, float, sum, float>;
using float_program = std::function<void(floats::context&)>;

TEST_CASE("floating-point sums have the same bits for any workers and delivery") {
  const auto spread = [](auto& self) {
    self.value() = std::sin(static_cast<float>(self.id())) + self.received_or(0) / 4096;
    const std::size_t step = self.superstep();
    if (step == 0 || self.id() % (step * step) == 0) self.send_to_out_neighbours(self.value());
    if (step == 3 && self.id() % 5 == 0) self.send(70, self.value());
    self.aggregate(self.value());
  };
  runtime one({.workers = 1});
  for (const direction kind : {direction::directed, direction::undirected}) {
    const graph::csr_graph g = with_hubs(kind).build(one);
    const auto first = floats::run(one, g, float_program(spread), {.max_supersteps = 5});
    const serial_pregel<floats> serial(g, spread, 5);
    CHECK(std::ranges::equal(first.values, serial.values,
                             [](float a, float b) { return std::abs(a - b) < 1e-4F; }));
    for_each_setup([&](runtime& rt, delivery way) {
      const auto again =
          floats::run(rt, g, float_program(spread), {.max_supersteps = 5, .delivery = way});
      CHECK(std::ranges::equal(again.values, first.values));
      CHECK(again.aggregate == first.aggregate);
    });
  }
}

TEST_CASE("tiny supersteps call only the vertices with a message, on the calling thread") {
  runtime rt({.workers = 3});
  const graph::csr_graph g = path(100'000, direction::directed).build(rt);
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<std::size_t> calls = 0;
  std::atomic<std::size_t> calls_elsewhere = 0;
  const auto found =
      floats::run(rt, g, float_program([&](floats::context& self) {
                    self.halt();
                    if (self.superstep() == 0 && self.id() != 0) return;
                    ++calls;
                    if (self.superstep() != 0 && std::this_thread::get_id() != caller)
                      ++calls_elsewhere;
                    self.value() = self.received_or(0);
                    self.send_to_out_neighbours(self.value() + 1);
                  }));
  CHECK(found.supersteps == 100'000);
  CHECK(found.values[99'999] == 99'999);
  CHECK(calls == 100'000);
  CHECK(calls_elsewhere == 0);
}

TEST_CASE("a vertex sees its arcs in both directions") {
  runtime rt({.workers = 1});
  const sample fan{.vertices = 3, .edges = {{0, 2}, {1, 2}, {2, 0}}, .weights = {0.1, 2, 3}};
  const auto found = floats::run(
      rt, fan.build(rt), float_program([](floats::context& self) {
        self.halt();
        if (self.id() != 2) return;
        CHECK((self.in_degree() == 2 && self.in_arcs().size() == 2 && self.out_degree() == 1));
        CHECK((self.in_arcs()[0].weight == 0.1 && self.in_arcs()[1].neighbour == 1));
        self.value() = static_cast<float>(self.out_arcs()[0].weight);
      }));
  CHECK(found.values[2] == 3);
}

TEST_CASE("a run ends at its limit, on its aggregate, on request or with an error") {
  runtime rt({.workers = GENERATE(1U, 3U)});
  const graph::csr_graph g = graph::generate(rt, "grid:100");
  const float_program count = [](floats::context& self) { self.aggregate(++self.value()); };

  SECTION("the limit") {
    for (const std::size_t limit : {0U, 3U}) {
      const auto found = floats::run(rt, g, count, {.max_supersteps = limit});
      CHECK((found.supersteps == limit && !found.converged));
      CHECK(found.aggregate == static_cast<float>(10'000 * limit));
    }
  }
  SECTION("the aggregate") {
    const auto found = floats::run(rt, g, count, {.until = [](float sum) { return sum > 35'000; }});
    CHECK((found.supersteps == 4 && found.converged));
  }
  SECTION("a request") {
    std::stop_source source;
    std::atomic<std::size_t> calls = 0;
    const float_program interrupt = [&](floats::context&) {
      ++calls;
      source.request_stop();
    };
    CHECK_THROWS_AS(floats::run(rt, g, interrupt, {.stop = source.get_token()}), cancelled);
    CHECK(calls < g.vertex_count());
  }
  SECTION("a bad target") {
    const float_program stray = [](floats::context& self) {
      self.send(self.id() + self.superstep(), 1);
    };
    CHECK_THROWS_WITH(floats::run(rt, g, stray),
                      says("vertex 9999 sent a message to vertex 10000 in superstep 1"));
  }
  SECTION("the program's own exception") {
    const float_program fail = [](floats::context& self) {
      if (self.superstep() == 2 && self.id() % 1000 == 999)
        throw std::range_error(std::to_string(self.id()));
    };
    CHECK_THROWS_AS(floats::run(rt, g, fail), std::range_error);
    CHECK_THROWS_WITH(floats::run(rt, g, fail), "999");
  }
  CHECK(floats::run(rt, g, count, {.max_supersteps = 2}).values[9999] == 2);
}

}  // namespace
}  // namespace lockstep::test
