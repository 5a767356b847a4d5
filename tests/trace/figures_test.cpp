// The arithmetic, on records whose times are made up.

#include <cstdint>
#include <string>

#include "support/catch.hpp"
#include "trace/session.hpp"

namespace lockstep::test {
namespace {

using namespace detail::tracing;
using deed = record::deed;

/// A session with one source, whose times count from well after it was opened.
struct made_up {
  explicit made_up(description what, std::size_t slices = 1000) : trace(slices) {
    trace.open(1, std::move(what));
  }

  void log(deed what, std::uint32_t step, party who, ticks start, ticks stop, record more = {}) {
    more.what = what;
    more.source = 1;
    more.step = step;
    more.who = who;
    more.start = zero + start;
    more.stop = zero + stop;
    trace.take(more);
  }

  const account& sums() {
    trace.end();
    return trace.accounts.front();
  }

  session trace;
  ticks zero = now();
};

constexpr party worker(std::uint32_t index) { return {party::role::worker, index}; }
constexpr party member(std::uint32_t index) { return {party::role::member, index}; }

description members() { return {series_kind::dynamic_barrier, "", 0, false, {}, {"phase"}}; }

}  // namespace

TEST_CASE("a meeting's time splits into work, communication and other, and the last is blamed") {
  made_up run(members());
  for (std::uint32_t each = 0; each < 3; ++each) run.log(deed::entry, 0, member(each), 0, 0);
  run.log(deed::visit, 0, member(0), 10, 101, {.thread = 0, .compute = 10});
  run.log(deed::visit, 0, member(1), 100, 100, {.thread = 1, .compute = 100});
  run.log(deed::visit, 0, member(2), 40, 105, {.thread = 2, .compute = 40});
  // Member 2 starts 5 late, computes for 60, and spends 30 elsewhere.
  run.log(deed::visit, 1, member(0), 111, 203, {.thread = 0, .compute = 20});
  run.log(deed::visit, 1, member(1), 120, 204, {.thread = 1, .compute = 120});
  run.log(deed::visit, 1, member(2), 195, 202, {.thread = 2, .compute = 100});

  const account& sums = run.sums();
  const auto second = *std::ranges::find(sums.worst, 1U, &step_summary::index);
  CHECK(second.figures.duration == 102);
  CHECK(second.figures.work == 60);
  CHECK(second.figures.balanced == 30);
  CHECK(second.figures.other == 30);
  CHECK(second.last.participant == 2);
  CHECK(second.last.cost == 75);
  CHECK(second.last.waited == 84 + 75);
  CHECK(sums.stragglers.at({1, none, none}).sum.cost == 60);
  CHECK(sums.participants[0].compute == 20);
  CHECK(sums.participants[0].waiting == 90 + 84);
  CHECK(sums.participants[0].communication == 1 + 8);
  CHECK(sums.participants[2].other == 30);
}

TEST_CASE("among fibers on one thread, the busiest is blamed rather than the last in turn") {
  made_up run(members());
  for (const std::uint32_t each : {0U, 1U, 2U}) {
    run.log(deed::visit, 0, member(each), 0, 0, {.thread = std::uint16_t(each / 2)});
  }
  run.log(deed::visit, 1, member(0), 80, 90, {.thread = 0, .compute = 80});
  run.log(deed::visit, 1, member(1), 90, 90, {.thread = 0, .compute = 10});
  run.log(deed::visit, 1, member(2), 20, 90, {.thread = 1, .compute = 20});
  const account& sums = run.sums();
  CHECK(sums.stragglers.at({0, none, none}).sum.cost == 70);
  CHECK(sums.stages[0].figures.work == 90);
}

TEST_CASE("a stage counts idle workers as waiting, and a device's time as beyond balancing") {
  made_up run({series_kind::graph,
               "",
               1,
               false,
               {worker(0), worker(1), worker(2)},
               {"a + b"},
               {node_description(), node_description()}});
  run.log(deed::stint, 0, worker(0), 2, 32);
  run.log(deed::stint, 0, worker(0), 40, 90);
  run.log(deed::stint, 0, worker(1), 5, 15);
  run.log(deed::stint, 0, {party::role::device, 0}, 10, 60, {.label = 1, .sent = 64});
  run.log(deed::stage, 0, {}, 0, 100);
  run.log(deed::stint, 1, worker(1), 110, 120);  // of a stage that failed

  const account& sums = run.sums();
  CHECK(sums.totals.steps == 1);
  CHECK(sums.totals.work == 80);
  CHECK(sums.totals.balanced == 50);
  CHECK(sums.totals.bytes == 64);
  CHECK(sums.nodes[0].compute == 90);
  CHECK(sums.stragglers.at({0, none, 0}).sum.cost == 3 + 30);
  CHECK(sums.participants[0].waiting == 10);
  CHECK(sums.participants[2].waiting == 90);
  CHECK(sums.participants[2].communication == 10);
}

TEST_CASE("a slow node is blamed though a quick one follows it within the stage") {
  made_up run({series_kind::graph,
               "",
               1,
               false,
               {worker(0), worker(1)},
               {"slow + beside + after"},
               std::vector<node_description>(3)});
  run.log(deed::stint, 0, worker(0), 0, 50);
  run.log(deed::stint, 0, worker(0), 50, 80);
  run.log(deed::stint, 0, worker(1), 0, 10, {.label = 1});
  run.log(deed::stint, 0, worker(1), 20, 25, {.label = 1});
  run.log(deed::stint, 0, worker(0), 82, 90, {.label = 2});
  run.log(deed::stint, 0, worker(1), 83, 93, {.label = 2});
  run.log(deed::stage, 0, {}, 0, 100);

  const account& sums = run.sums();
  REQUIRE(sums.stragglers.size() == 1);
  CHECK(sums.stragglers.at({0, none, 0}).sum.cost == 80 - 10 - 5);
}

TEST_CASE("totals are exact across the wrap of the phase, while the timeline stays small") {
  constexpr std::uint32_t steps = 20'000;
  constexpr std::uint32_t batch = 100;
  made_up run(members());
  const auto log = [&](std::uint32_t who, std::uint32_t step) {
    const ticks start = ticks{step} * 100;
    const ticks compute = who == 0 ? 10 : 30 + (step == 12'345 ? 60 : 0);
    run.log(deed::visit, (step - steps / 2) & INT32_MAX, member(who), start + compute, start + 100,
            {.thread = std::uint16_t(who), .compute = ticks{step} * 1000});
  };
  // One thread's records always come just after its log was first read.
  for (std::uint32_t first = 0; first < steps; first += batch) {
    for (std::uint32_t step = first; step < first + batch; ++step) log(0, step);
    run.trace.note_progress();
    for (std::uint32_t step = first; step < first + batch; ++step) log(1, step);
    run.trace.add_up();
  }
  CHECK(run.trace.accounts.front().totals.steps >= steps - 3);

  const account& sums = run.sums();
  CHECK(sums.totals.steps == steps);
  CHECK(sums.stragglers.at({1, none, none}).times == steps);
  CHECK(sums.participants[0].waiting == 20 * steps + 60);
  std::size_t kept = 0;
  for (const auto& page : run.trace.detail.pages) kept += page.steps.size() + page.slices.size();
  CHECK(kept < 1200);
  CHECK(run.trace.detail.pages.front().steps.front().summary.index == 0);
}

TEST_CASE("series, participants and names beyond their limits are lumped together") {
  made_up run(members());
  for (std::uint32_t each = 0; each < 1500; ++each) run.log(deed::visit, 0, member(each), 1, 2);
  for (std::uint32_t source = 2; source <= 300; ++source) {
    run.trace.open(source, members());
    run.trace.take({.source = source});
  }
  for (int each = 0; each < 5000; ++each) run.trace.intern(std::to_string(each), true);
  CHECK(run.trace.names.size() == 4096);
  CHECK(run.trace.intern("sync", false) == 4096);

  const account& sums = run.sums();
  CHECK(sums.participants.size() == 1025);
  CHECK(sums.participants.back().steps == 1500 - 1024);
  CHECK(run.trace.accounts.size() == 256);
  CHECK(run.trace.unrecorded_steps == 44);
}

}  // namespace lockstep::test
