// The dynamic barrier's and reduction's contracts. Split arrivals let one thread force each order.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <lockstep/dynamic_barrier.hpp>
#include <lockstep/dynamic_reduction.hpp>

#include "support/catch.hpp"
#include "support/machines.hpp"
#include "support/threads.hpp"
#include "sync/dynamic_tiers.hpp"

namespace {

using namespace std::chrono_literals;
using namespace lockstep;
using namespace lockstep::test;
using lines = std::vector<std::string>;

// Writes each phase as "3: a b -c", where c missed it.
dynamic_barrier::completion into(lines& log) {
  return [&log](const phase_summary& summary) {
    std::string& line = log.emplace_back(std::to_string(summary.phase) + ":");
    for (const auto name : summary.took_part) line.append(" ").append(name);
    for (const auto name : summary.missed) line.append(" -").append(name);
    if (summary.cause == closed_by::quorum) line += " (quorum)";
    if (summary.cause == closed_by::deadline) line += " (deadline)";
  };
}

}  // namespace

TEST_CASE("members join the phase under way, and are listed by name") {
  lines log;
  dynamic_barrier round({}, into(log));
  auto c = round.join("c");
  c.arrive_and_wait();
  auto b = round.join("b");
  c.arrive();
  auto a = round.join("a");
  CHECK(a.phase() == 1);
  b.arrive();
  CHECK_FALSE(b.wait_for(1ms));
  CHECK_FALSE(round.observe_for(1, 0s));
  CHECK(a.arrive_and_wait().phase == 1);
  CHECK(b.wait_for(0s));
  CHECK(round.observe_for(1, 0s));
  CHECK(log == lines{"0: c", "1: a b c"});
}

TEST_CASE("leaving releases the others, keeps an arrival, and may empty the barrier") {
  lines log;
  dynamic_barrier round({}, into(log));
  auto a = round.join("a");
  auto b = round.join("b");
  auto c = round.join("c");
  a.arrive();
  b.arrive();
  b = {};
  b = round.join("b");
  CHECK(b.phase() == 1);  // the name has been counted in phase 0
  c.leave();
  CHECK(round.phase() == 1);
  a.leave();
  b.leave();
  CHECK(round.members() == 0);
  CHECK(round.join("z").arrive_and_wait().phase == 1);
  CHECK(log == lines{"0: a b", "1: z"});
}

TEST_CASE("a member outlives its barrier, and phases have 64 bits") {
  const std::uint64_t first = GENERATE((1ULL << 32) - 2, (1ULL << 38) - 2, (1ULL << 63) - 2);
  auto member = dynamic_barrier({.first_phase = first}).join("a");
  for (std::uint64_t step = 0; step < 5; ++step) {
    CHECK(member.arrive_and_wait().phase == first + step);
  }
}

TEST_CASE("a quorum closes the phase, and a late arrival counts in none") {
  lines log;
  dynamic_barrier round({.quorum_count = 2}, into(log));
  auto a = round.join("a");
  auto b = round.join("b");
  auto c = round.join("c");
  for (int phase = 0; phase < 2; ++phase) {
    a.arrive();
    b.arrive();
  }
  const arrival late = c.arrive_and_wait();
  CHECK((late.status == attendance::missed && late.phase == 0));
  CHECK(c.phase() == 2);
  a.arrive();
  CHECK(round.phase() == 2);
  CHECK(c.arrive_and_wait().took_part());
  CHECK(log == lines{"0: a b -c (quorum)", "1: a b -c (quorum)", "2: a c -b (quorum)"});
}

TEST_CASE("a share of the members rounds up, and a leave can make the quorum") {
  lines log;
  dynamic_barrier round({.quorum_share = 0.5, .late = late_policy::evict}, into(log));
  auto a = round.join("a");
  auto b = round.join("b");
  auto c = round.join("c");
  a.arrive();
  CHECK(log.empty());
  c.leave();
  CHECK(log == lines{"0: a -b (quorum)"});
  CHECK(round.members() == 1);
  CHECK(b.arrive_and_wait().status == attendance::evicted);
  CHECK_THROWS_WITH(b.arrive(), says("\"b\"") && says("eviction in phase 0"));
  b = round.join("b");
  CHECK(b.phase() == 1);
}

TEST_CASE("a deadline closes the phase, however the arrivals are tiered") {
  const int count = GENERATE(2, 300);
  std::vector<std::size_t> took_part;
  dynamic_barrier round({.deadline = 2ms, .layout = layout(odd_server())},
                        [&](const phase_summary& s) { took_part.push_back(s.took_part.size()); });
  std::vector<dynamic_barrier::member> all(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = round.join(std::to_string(i));
  for (auto& each : all) each.arrive();

  const auto start = std::chrono::steady_clock::now();
  CHECK(all[0].arrive_and_wait().took_part());
  CHECK(std::chrono::steady_clock::now() - start >= 2ms);
  CHECK(all[1].arrive().status == attendance::missed);
  CHECK(took_part == std::vector<std::size_t>{all.size(), 1});
}

TEST_CASE("a member that waits for a later phase keeps the deadline of this one") {
  lines log;
  dynamic_barrier round({.deadline = 1ms}, into(log));
  const auto stuck = round.join("stuck");
  round.join("a").arrive();
  auto again = round.join("a");
  again.arrive();
  REQUIRE(again.wait_for(10s));
  CHECK(log == lines{"0: a -stuck (deadline)", "1: a -stuck (deadline)"});
}

TEST_CASE("tiers let one arrival a package through to the gate") {
  detail::dynamic_tiers tiers{layout(big_server())};
  constexpr std::uint32_t members = 1000;
  int inputs = 0;
  for (std::uint32_t i = 0; i < members; ++i) inputs += tiers.expect(i % 128);
  CHECK(inputs == 2);
  for (int phase = 0; phase < 2; ++phase) {
    int through = 0;
    for (std::uint32_t i = 0; i + 1 < members; ++i) through += tiers.arrive(i % 128);
    CHECK(through == 1);
    CHECK(tiers.arrive((members - 1) % 128));
  }
}

TEST_CASE("the completion may join, arrive for a newcomer and leave") {
  lines log;
  dynamic_barrier::member a;
  dynamic_barrier::member b;
  dynamic_barrier round({}, [&](const phase_summary& summary) {
    if (summary.phase == 0) {
      b = round.join("b");
      b.arrive();
      a.leave();
    }
    into(log)(summary);
  });
  a = round.join("a");
  a.arrive_and_wait();
  CHECK(log == lines{"0: a", "1: b"});
  CHECK_THROWS_WITH(a.arrive(), says("after it had left"));
}

TEST_CASE("a completion that throws breaks the barrier") {
  dynamic_barrier round({}, [](const phase_summary&) { throw std::range_error("diverged"); });
  auto a = round.join("a");
  auto b = round.join("b");
  a.arrive();
  SECTION("in an arrival") { CHECK_THROWS_AS(b.arrive(), std::range_error); }
  SECTION("in a destructor") { b = {}; }
  CHECK_THROWS_WITH(a.wait(), says("the completion function threw: diverged"));
  CHECK_THROWS_AS(round.join("c"), broken_barrier);
}

TEST_CASE("a stall and an abort name the missing members") {
  lines stalls;
  std::atomic<int> reports = 0;
  dynamic_barrier round({.stall = {.timeout = 1ms, .handler = [&](const stall& found) {
                                     stalls.push_back(found.message);
                                     ++reports;
                                   }}});
  auto a = round.join("a");
  auto slow = round.join("slow");
  auto stuck = round.join("stuck");
  a.arrive();
  lines errors(2);
  on_threads(3, [&](std::size_t index) {
    if (index == 0) errors[0] = message_of([&] { a.wait(); });
    if (index == 1) errors[1] = message_of([&] { round.observe(0); });
    if (index == 2 && eventually([&] { return reports > 0; })) round.abort("enough");
  });
  REQUIRE(stalls.size() == 1);
  CHECK_THAT(stalls[0], says(R"(members "slow", "stuck" had not arrived)"));
  CHECK_THAT(errors[0],
             says(R"(members "slow", "stuck" had not arrived): it was aborted: enough)"));
  CHECK(errors[1] == errors[0]);
  CHECK_THROWS_AS(slow.arrive(), broken_barrier);
}

TEST_CASE("misuse is refused, and harms nobody else") {
  CHECK_THROWS_WITH(dynamic_barrier({.quorum_share = 3}), says("from 0 to 1"));
  CHECK_THROWS_WITH(dynamic_barrier({.deadline = -1s}), says("zero or more"));
  CHECK_THROWS_WITH(dynamic_barrier::member().arrive(), says("moved from"));

  dynamic_barrier round;
  auto a = round.join("a");
  auto b = round.join("b");
  CHECK_THROWS_WITH(round.join("a"), says("already has a member \"a\""));
  a.arrive();
  CHECK_THROWS_WITH(a.arrive(), says("twice in phase 0"));
  detail::this_thread.in_task = true;
  CHECK_THROWS_WITH(b.arrive_and_wait(), says("a task waited"));
  detail::this_thread.in_task = false;
  CHECK(b.arrive_and_wait().phase == 0);
}

TEST_CASE("a reduction gives the weighted mean of those who took part") {
  using values = std::vector<double>;
  const auto mean_of = [](const auto& result) {
    return values(result.mean.begin(), result.mean.end());
  };
  dynamic_reduction<double> round(2, {.quorum_count = 2});
  auto a = round.join("a");
  auto b = round.join("b");
  auto late = round.join("late");
  a.arrive(values{4, 8}, 3);
  CHECK_FALSE(a.wait_for(0s));
  CHECK_FALSE(round.observe_for(0, 0s));
  CHECK(mean_of(b.arrive_and_wait(values{8, 0}, 1)) == values{5, 6});
  CHECK(a.wait_for(0s));
  CHECK(round.observe_for(0, 0s));
  CHECK(late.arrive_and_wait(values{1e9, 1e9}).mean.empty());

  late.arrive(values{NAN, 1}, 0);
  const auto weightless = b.arrive_and_wait(values{1, 1}, 0);
  CHECK(mean_of(weightless) == values{0, 0});
  CHECK(weightless.total_weight == 0);
  CHECK(mean_of(a.wait()) == values{5, 6});  // though another phase has ended since
  CHECK(a.wait().total_weight == 4);

  CHECK_THROWS_WITH(b.arrive(values{1}), says("1 values to a dynamic_reduction of 2"));
  CHECK_THROWS_WITH(b.arrive(values{1, 1}, -1e-9), says("weight of -1e-09"));
  CHECK_THROWS_WITH(b.arrive(values{1, 1}, NAN), says("weight"));
  CHECK_THROWS_WITH(dynamic_reduction<double>(SIZE_MAX), says("cannot be of -1 values"));
}

TEST_CASE("an exception from while_waiting ends one wait, and the arrival stands") {
  dynamic_barrier round({.while_waiting = [](auto) { throw std::domain_error("enough"); }});
  auto early = round.join("early");
  auto late = round.join("late");
  CHECK_THROWS_AS(early.arrive_and_wait(), std::domain_error);
  CHECK_THROWS_AS(round.observe(0), std::domain_error);
  CHECK(late.arrive_and_wait().took_part());
  early.wait();
  CHECK(early.phase() == 1);
}

TEST_CASE("a reduction adds in the fixed tree over names, whatever the order of arrival") {
  const std::vector<float> given{1e8F, 3, -1e8F, 5};
  const float tree = (given[0] / 4 + given[1] / 4) + (given[2] / 4 + given[3] / 4);
  std::vector<std::size_t> order{0, 1, 2, 3};
  do {
    dynamic_reduction round(1);
    std::vector<dynamic_reduction<>::member> all(4);
    for (const std::size_t i : order) all[i] = round.join(std::to_string(i));
    for (const std::size_t i : order) all[i].arrive(std::span(given).subspan(i, 1));
    CHECK(all[3].wait().mean[0] == tree);
  } while (std::ranges::next_permutation(order).found);
}
