#include <array>
#include <set>
#include <stdexcept>

#include "programs.hpp"
#include "support/catch.hpp"

using namespace lockstep;
using namespace lockstep::test;

TEST_CASE("a run that rolls back has the bits of an undisturbed one") {
  const auto run = GENERATE(&run_graph, &run_ranks);
  const std::size_t workers = GENERATE(1U, 2U, 5U);
  const std::size_t cells = GENERATE(100U, 40'003U);  // the larger is copied on all workers
  std::set<std::uint64_t> faults = {2, 4, 11, 20};
  const auto fail_once = [&](std::uint64_t step) {
    if (faults.erase(step) > 0) throw std::runtime_error("a planted fault");
  };
  const ending end = run({.options = {.every_steps = 3, .retries = 1},
                          .workers = workers,
                          .cells = cells,
                          .disturb = fail_once});

  CHECK(end.hash == run({.cells = cells}).hash);
  CHECK(end.outcome.steps == 20);
  REQUIRE(end.notices.size() == 4);
  CHECK(end.notices[0].step == 0);
  CHECK(end.notices[3].what == recovery_notice::kind::rolled_back);
  CHECK_THAT(end.notices[3].message, says("step 18 (retry 1 of 1) after a failure: a planted"));
}

TEST_CASE("a failure that stays comes out as itself when the retries are spent") {
  const auto run = GENERATE(&run_graph, &run_ranks);
  const std::size_t retries = GENERATE(0U, 3U);
  std::size_t failures = 0;
  const auto fail = [&](std::uint64_t step) {
    if (step == 8 && ++failures > 0) throw std::range_error("it stays");
  };
  CHECK_THROWS_AS(run({.options = {.every_steps = 3, .retries = retries}, .disturb = fail}),
                  std::range_error);
  CHECK(failures == retries + 1);
}

TEST_CASE("a cancelled run is not retried") {
  int calls = 0;
  const auto cancel = [&](std::uint64_t) {
    ++calls;
    throw cancelled("enough");
  };
  CHECK_THROWS_AS(run_graph({.options = {.retries = 3}, .disturb = cancel}), cancelled);
  CHECK(calls == 1);
}

TEST_CASE("a loop of one's own survives a failure in the middle of a snapshot") {
  runtime rt({.workers = 1, .placement = placement::none});
  std::array<int, 2> counts{};
  int saves = 0;
  recovery guard(rt, {.every_steps = 2, .retries = 1});
  guard.keep("counts", std::span(counts));
  guard.keep(
      "fragile",
      [&](state_writer&) {
        if (++saves == 3) throw std::bad_alloc();
      },
      [](state_reader&) {});

  std::vector<bool> dues;
  for (auto step = guard.start(); step < 5; step = guard.step()) {
    try {
      ++counts[1];
      dues.push_back(guard.is_due());
      CHECK_FALSE(guard.has_stopped());
      if (!guard.cut()) break;
    } catch (...) {
      CHECK(guard.roll_back() == 2);
      CHECK(counts[1] == 2);
    }
  }
  CHECK(counts[1] == 5);
  CHECK(dues == std::vector{false, true, false, true, false, true, false});
}

TEST_CASE("run_until says how it ended, and copies nothing unless asked to") {
  runtime rt({.workers = 1, .placement = placement::none});
  int count = 0;
  recovery guard(rt, {.every_steps = 1});
  guard.keep("never", [](state_writer&) { FAIL("saved"); }, [](state_reader&) { FAIL("loaded"); });
  const recovery::outcome outcome = guard.run_until([&] { return ++count == 4; }, 10);
  CHECK(outcome.steps == 4);
  CHECK(outcome.converged);
  CHECK_FALSE(outcome.stopped);
}

TEST_CASE("misuse of a recovery is named") {
  runtime rt({.workers = 1, .placement = placement::none});
  CHECK_THROWS_WITH(recovery(rt, {.resume = true}), says("without a folder"));
  CHECK_THROWS_WITH(recovery(rt, {.checkpoints_kept = 0}), says("checkpoints_kept"));
  CHECK_THROWS_WITH(recovery(rt, {.every_seconds = -1}), says("every_seconds"));

  int value = 0;
  recovery guard(rt, {});
  guard.keep("value", value);
  guard.depends_on("size", 1);
  CHECK_THROWS_WITH(guard.keep("value", value), says("\"value\" is kept twice"));
  CHECK_THROWS_WITH(guard.keep("half", [](state_writer&) {}, nullptr), says("needs both"));
  CHECK_THROWS_WITH(guard.depends_on("size", 2), says("two settings"));
  CHECK_THROWS_WITH(guard.depends_on("text", std::string(5000, 'x')), says("at most 4096"));
  CHECK_THROWS_WITH(guard.cut(), says("before its `start`"));
  guard.start();
  CHECK_THROWS_WITH(guard.keep("late", value), says("after `start`"));
  CHECK_THROWS_WITH(guard.depends_on("late", 1), says("after the run had started"));
  CHECK_THROWS_WITH(guard.start(), says("serves one run"));
  CHECK_THROWS_WITH(guard.roll_back(), says("catch block"));
}
