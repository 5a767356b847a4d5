#include <atomic>
#include <latch>
#include <stdexcept>

#include <lockstep/lockstep.hpp>

#include "superstep/task_graph.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

namespace lockstep::test {

using namespace std::chrono_literals;

TEST_CASE("in random graphs every node runs once, after its predecessors") {
  runtime rt({.workers = GENERATE(1U, 2U, 5U)});
  std::minstd_rand random(1);
  for (int trial = 0; trial < 60; ++trial) {
    constexpr std::size_t width = 50;
    const std::size_t count = random() % 14;
    std::vector<std::atomic<std::size_t>> done(count);
    std::vector<std::vector<std::size_t>> before(count);
    std::size_t run = 0;
    std::atomic<int> faults = 0;

    superstep step(rt);
    std::vector<node> nodes;
    for (std::size_t i = 0; i < count; ++i) {
      const auto work = [&, i](range r) {
        for (const std::size_t earlier : before[i]) faults += done[earlier] != run * width;
        return done[i] += r.size();
      };
      const auto kind = random() % 3;
      if (kind == 0) nodes.push_back(step.task("task", [=] { work({0, width}); }));
      if (kind == 1) nodes.push_back(step.for_each("for_each", width, work));
      if (kind == 2) nodes.push_back(step.reduce("reduce", width, 0, max, work));
    }
    // Edges point to lower indexes and are added between runs.
    for (run = 1; run <= 4; ++run) {
      for (std::size_t edge = 0; edge < count; ++edge) {
        const std::size_t a = random() % count;
        const std::size_t b = random() % count;
        if (a >= b) continue;
        nodes[a].after(nodes[b]);
        before[a].push_back(b);
      }
      step.run();
      for (const auto& each : done) REQUIRE(each == run * width);
    }
    REQUIRE(faults == 0);
  }
}

TEST_CASE("only nodes that can overlap share a stage") {
  detail::task_graph graph;
  for (int i = 0; i < 7; ++i) graph.add_node();
  for (const auto& [from, to] :
       {std::pair{0U, 1U}, {1, 2}, {1, 3}, {2, 4}, {3, 4}, {0, 4}, {4, 5}, {4, 6}}) {
    graph.add_edge(from, to);
  }
  CHECK(graph.stages() == std::vector<std::vector<std::size_t>>{{0}, {1}, {2, 3}, {4}, {5, 6}});
}

TEST_CASE("unordered nodes overlap when workers are free") {
  runtime rt({.workers = 2});
  std::atomic<int> started = 0;
  superstep step(rt);
  const auto meet = [&] {
    ++started;
    return eventually([&] { return started == 2; });
  };
  const auto left = step.task("left", meet);
  const auto right = step.task("right", meet);
  step.run();
  CHECK((left.value() && right.value()));
}

TEST_CASE("values flow along edges, and extents are read at each run") {
  runtime rt({.workers = 3});
  struct extremes {
    std::size_t low, high;
  };
  const auto widen = [](extremes a, extremes b) {
    return extremes{std::min(a.low, b.low), std::max(a.high, b.high)};
  };
  int n = 0;
  superstep step(rt);
  const auto size = step.task("size", [&] { return n += 100; });
  const auto span = step.reduce(
                            "span", [&] { return size.value(); }, extremes{9, 0}, widen,
                            [](range r) { return extremes{r.start(), r.stop() - 1}; })
                        .after(size);
  CHECK(span.value().low == 9);
  CHECK_THROWS_WITH(size.value(), says("\"size\" has no value"));

  const auto outcome = step.run_until([&] { return span.value().high == 299; }, 10);
  CHECK((outcome.steps == 3 && outcome.converged));
  const auto capped = step.run_until([] { return false; }, 2);
  CHECK((capped.steps == 2 && !capped.converged));
  CHECK(step.run_until([] { return true; }, 0).steps == 0);
  CHECK(span.value().high == 499);
}

TEST_CASE("a cycle is refused with its nodes' names") {
  runtime rt({.workers = 2});
  superstep step(rt);
  std::string order;
  const node a = step.task("a", [&] { order += 'a'; });
  const node b = step.task("b", [&] { order += 'b'; }).after(a);
  const node c = step.task("c", [&] { order += 'c'; }).after(b);
  CHECK_THROWS_WITH(a.after(c), says(R"("a" -> "b" -> "c" -> "a")"));
  CHECK_THROWS_WITH(b.after(b), says(R"("b" -> "b")"));
  superstep other(rt);
  CHECK_THROWS_WITH(a.after(other.task("stranger", [] {})), says("another superstep"));
  step.run();
  CHECK(order == "abc");
}

TEST_CASE("a failure or a stop skips later nodes, and the graph runs again") {
  runtime rt({.workers = GENERATE(1U, 3U)});
  std::function<void()> trouble;
  int finished = 0;
  superstep step(rt);
  const node loop = step.for_each("loop", 64, [&](range r) {
    if (r.contains(40)) trouble();
  });
  const node last = step.task("last", [&] { ++finished; }).after(loop);
  if (GENERATE(false, true)) last.after(step.task("branch", [] {}));

  trouble = [] { throw std::domain_error("mine"); };
  CHECK_THROWS_AS(step.run(), std::domain_error);
  trouble = [&] { step.run(); };
  CHECK_THROWS_WITH(step.run(), says("running already"));
  trouble = [&] { step.task("late", [] {}); };
  CHECK_THROWS_WITH(step.run(), says("while it runs"));

  std::stop_source source;
  trouble = [&] { source.request_stop(); };
  CHECK_THROWS_AS(step.run_until([] { return false; }, 100, source.get_token()), cancelled);
  trouble = [] {};
  CHECK_THROWS_AS(step.run(source.get_token()), cancelled);
  CHECK(finished == 0);
  step.run();
  CHECK(finished == 1);
}

TEST_CASE("loops and supersteps nest in tasks, chunks and ranks") {
  runtime rt({.workers = GENERATE(1U, 2U, 4U)});
  const auto count = [&] {
    superstep inner(rt);
    const auto size = [](range r) { return r.size(); };
    const auto a = inner.reduce("a", 100, 0, sum, size);
    const auto b =
        inner.task("b", [&] { return rt.reduce(numa_array<char>(rt, 50).size(), 0, sum, size); });
    inner.run();
    return a.value() + b.value();
  };
  superstep outer(rt);
  const auto alone = outer.task("alone", count);
  const auto beside = outer.task("beside", count).after(alone);
  const auto chunked =
      outer.reduce("chunked", 10, 0, sum, [&](range) { return count(); }).after(alone);
  CHECK(outer.run_until([&] { return count() == 150; }, 2).converged);
  CHECK(alone.value() + beside.value() + chunked.value() == std::size_t{12} * 150);

  std::atomic<std::size_t> total = 0;
  rt.run([&](rank& self) {
    total += count();
    self.sync();
  });
  CHECK(total == rt.workers() * 150);
}

TEST_CASE("a stuck node is named to the stall handler") {
  std::atomic<bool> is_named = false;
  const auto note = [&](const stall& found) {
    if (found.message.ends_with("waiting for \"stuck\"")) is_named = true;
  };
  runtime rt({.workers = 1, .stall = {.timeout = 10ms, .handler = note}});
  superstep step(rt);
  const auto stuck =
      step.task("stuck", [&] { return eventually([&] { return is_named.load(); }); });
  step.run();
  CHECK(stuck.value());
}

TEST_CASE("a superstep may be moved, and may outlive its runtime") {
  auto rt = std::make_unique<runtime>(runtime_options{.workers = 2});
  superstep first(*rt);
  const auto total = first.reduce("total", 100, 0, sum, [](range r) { return r.size(); });
  first.task("beside", [] {});
  superstep second = std::move(first);
  rt.reset();
  second.run();
  CHECK(total.value() == 100);
}

TEST_CASE("the DOT dump has every node and edge, with names as text") {
  runtime rt({.workers = 1});
  superstep step(rt);
  const node odd = step.task("say \"a\\b\" & c\n", [] {});
  step.for_each("loop", 1, [](range) {}).after(odd);
  CHECK(step.dot() == R"dot(digraph superstep {
  node [shape=box];
  n0 [label="say \"a\\b\" &amp; c\n\n(task)"];
  n1 [label="loop\n(for_each)"];
  n0 -> n1;
}
)dot");
}

}  // namespace lockstep::test
