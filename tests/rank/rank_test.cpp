#include <array>
#include <atomic>
#include <latch>
#include <stdexcept>

#include <lockstep/lockstep.hpp>

#include "support/bracketing.hpp"
#include "support/catch.hpp"
#include "support/machines.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

using namespace std::chrono_literals;

struct users_failure {
  std::size_t rank;
};

// Ranks and workers: a pair, trees, and fibers.
std::pair<std::size_t, std::size_t> each_shape() {
  using shape = std::pair<std::size_t, std::size_t>;
  return GENERATE(shape{2, 2}, shape{3, 3}, shape{11, 11}, shape{4, 1}, shape{3, 2}, shape{11, 3});
}

void check_usable(runtime& rt, std::size_t ranks) {
  std::atomic<std::size_t> right = 0;
  rt.run(ranks, [&](rank& self) { right += self.all_reduce(std::size_t{1}, sum) == ranks; });
  CHECK(right == ranks);
}

}  // namespace

TEST_CASE("sync makes every rank's writes visible") {
  const std::size_t n = GENERATE(1U, 2U, 3U, 8U, 23U);
  runtime rt({.workers = n, .topology = odd_server()});
  std::vector<std::size_t> written(n);
  std::atomic<int> faults = 0;
  rt.run([&](rank& self) {
    std::minstd_rand random(static_cast<unsigned>(self.id() + 1));
    for (std::size_t step = 1; step <= 100; ++step) {
      dawdle(random);
      written[self.id()] = step;
      self.sync();
      faults += std::ranges::any_of(written, [&](std::size_t each) { return each != step; });
      self.sync();
    }
  });
  CHECK(faults == 0);
}

TEST_CASE("all_reduce keeps the fixed order for any ranks, machine and size of value") {
  const auto options = GENERATE(
      runtime_options{.workers = 5}, runtime_options{.workers = 37, .topology = odd_server()},
      runtime_options{.workers = 21, .placement = placement::spread, .topology = big_server()});
  runtime rt(options);
  using medium = std::array<std::uint64_t, 3>;
  using large = std::array<std::uint64_t, 40>;
  const auto bracket_last = [](auto left, const auto& right) {
    left.back() = bracket(left.back(), right.back());
    return left;
  };
  for (std::size_t n = 1; n <= 3 * rt.workers(); n += 1 + n / 6) {
    CAPTURE(rt.workers(), n);
    const std::uint64_t expected = bracketed(n);
    std::atomic<int> faults = 0;
    rt.run(n, [&](rank& self) {
      std::minstd_rand random(static_cast<unsigned>(self.id() + 1));
      medium some{};
      large many{};
      some.back() = many.back() = self.id();
      for (std::size_t round = 0; round < 8; ++round) {
        dawdle(random);
        faults += self.all_reduce(std::uint64_t{self.id()}, bracket) != expected;
        faults += self.all_reduce(some, bracket_last).back() != expected;
        faults += self.all_reduce(many, bracket_last).back() != expected;
        faults += self.all_reduce(static_cast<char>(self.id() + round), max) !=
                  static_cast<char>(n - 1 + round);
      }
    });
    CHECK(faults == 0);
  }
}

TEST_CASE("blocks cover a range in order and evenly") {
  runtime rt({.workers = 3});
  std::vector<range> blocks(3);
  rt.run([&](rank& self) { blocks[self.id()] = self.block(11); });
  CHECK(blocks == std::vector{range(0, 4), range(4, 8), range(8, 11)});
  rt.run([&](rank& self) { blocks[self.id()] = self.block(1); });
  CHECK(blocks == std::vector{range(0, 1), range(1, 1), range(1, 1)});
}

TEST_CASE("a rank's exception comes out as itself, and the others are told who failed") {
  const auto shape = each_shape();
  const std::size_t n = shape.first;
  runtime rt({.workers = shape.second, .topology = odd_server()});
  for (std::size_t culprit = 0; culprit < n; ++culprit) {
    for (std::size_t failing_step = 0; failing_step < 3; ++failing_step) {
      std::vector<std::string> told(n);
      std::vector<char> started(n);
      std::size_t caught = n;
      try {
        rt.run(n, [&](rank& self) {
          started[self.id()] = 1;
          told[self.id()] = message_of([&] {
            for (std::size_t step = 0; step < 3; ++step) {
              if (self.id() == culprit && step == failing_step) throw users_failure{culprit};
              std::ignore = self.all_reduce(1, sum);
              self.sync();
            }
          });
        });
      } catch (const users_failure& thrown) {
        caught = thrown.rank;
      }
      REQUIRE(caught == culprit);
      for (std::size_t id = 0; id < n; ++id) {
        // A fiber that had not started when the run failed is never started.
        if (id == culprit || !started[id]) continue;
        REQUIRE_THAT(told[id], says("rank " + std::to_string(culprit) + " failed in superstep " +
                                    std::to_string(failing_step)));
      }
    }
  }
  check_usable(rt, n);
}

TEST_CASE("ranks that disagree are named, with their calls") {
  const auto shape = each_shape();
  const std::size_t n = shape.first;
  runtime rt({.workers = shape.second, .topology = odd_server()});
  const auto with_odd_one = [&](const std::function<void(rank&)>& odd) {
    return message_of([&] {
      rt.run(n, [&](rank& self) {
        self.sync();
        if (self.id() == 1) return odd(self);
        std::ignore = self.all_reduce(1.0, sum);
      });
    });
  };
  CHECK_THAT(with_odd_one([](rank&) {}), says("superstep 1") && says("rank 1 returned") &&
                                             says("of double with sum at " __FILE__));
  CHECK_THAT(with_odd_one([](rank& self) { self.sync(); }), says("rank 1 called sync at"));
  CHECK_THAT(with_odd_one([](rank& self) { std::ignore = self.all_reduce(1.0, max); }),
             says("rank 1 called all_reduce of double with max"));
  CHECK_THAT(with_odd_one([](rank& self) { std::ignore = self.all_reduce(1.0L, sum); }),
             says("rank 1 called all_reduce of long double"));
  check_usable(rt, n);
}

TEST_CASE("an operation that throws fails the run") {
  const std::size_t n = GENERATE(2U, 11U);
  runtime rt({.workers = n, .topology = odd_server()});
  const auto refuse = [](int, int) -> int { throw std::domain_error("no sum"); };
  CHECK_THROWS_AS(rt.run([&](rank& self) { std::ignore = self.all_reduce(1, refuse); }),
                  std::domain_error);
  check_usable(rt, n);
}

TEST_CASE("a destructor may sync while its rank unwinds from another's failure") {
  const std::size_t n = GENERATE(2U, 3U);
  runtime rt({.workers = n});
  std::atomic<std::size_t> unwound = 0;
  std::latch guarded(static_cast<std::ptrdiff_t>(n - 1));
  const auto body = [&](rank& self) {
    if (self.id() == 0) {
      guarded.wait();
      throw users_failure{0};
    }
    guarded.count_down();
    const std::shared_ptr<void> guard(nullptr, [&](void*) {
      for (int i = 0; i < 3; ++i) self.sync();
      ++unwound;
    });
    self.sync();
  };
  CHECK_THROWS_AS(rt.run(body), users_failure);
  CHECK(unwound == n - 1);
}

TEST_CASE("a rank's exception is not hidden by the mismatch that its destructor causes") {
  const auto shape = each_shape();
  runtime rt({.workers = shape.second});
  const auto body = [](rank& self) {
    if (self.id() == 1) {
      const std::shared_ptr<void> guard(nullptr, [&](void*) { self.sync(); });
      throw users_failure{1};
    }
    std::ignore = self.all_reduce(std::pair(1.0, self.id()), min);
  };
  CHECK_THROWS_AS(rt.run(shape.first, body), users_failure);
}

TEST_CASE("a rank that waits at a barrier of its own unwinds when another fails") {
  const auto shape = each_shape();
  runtime rt({.workers = shape.second});
  barrier<> gate(static_cast<std::ptrdiff_t>(shape.first));
  const auto body = [&](rank& self) {
    self.sync();
    if (self.id() + 1 < self.size()) return gate.arrive_and_wait();
    std::this_thread::sleep_for(2ms);  // so that the others are usually asleep
    throw users_failure{self.id()};
  };
  CHECK_THROWS_AS(rt.run(shape.first, body), users_failure);
  check_usable(rt, shape.first);
}

TEST_CASE("a stop token cancels a run") {
  const auto shape = each_shape();
  runtime rt({.workers = shape.second});
  std::stop_source source;
  const auto forever = [&](rank& self) {
    for (int step = 0;; ++step) {
      if (self.id() == 1 && step == 20) source.request_stop();
      self.sync();
    }
  };
  CHECK_THROWS_AS(rt.run(shape.first, forever, {.stop = source.get_token()}), cancelled);
  CHECK_THROWS_AS(rt.run(shape.first, forever, {.stop = source.get_token()}), cancelled);
  check_usable(rt, shape.first);
}

TEST_CASE("ranks that are all stuck, or one that holds up its worker's fibers, are reported") {
  const std::size_t ranks = GENERATE(1U, 6U);
  const std::size_t stuck = ranks / 2;
  std::atomic<bool> is_named = false;
  const auto note = [&](const stall& found) {
    const bool explains =
        ranks == 1 || found.message.find("rank 3 is holding up") != std::string::npos;
    if (found.missing == std::vector{stuck} && explains) is_named = true;
  };
  runtime rt({.workers = 1, .stall = {.timeout = 10ms, .handler = note}});
  rt.run(ranks, [&](rank& self) {
    self.sync();
    if (self.id() == stuck) eventually([&] { return is_named.load(); });
    self.sync();
  });
  CHECK(is_named);
}

TEST_CASE("a stuck rank is named to the stall handler") {
  std::optional<stall> report;
  std::latch reported(1);
  const auto note = [&](const stall& found) {
    if (report || found.missing != std::vector<std::size_t>{1}) return;  // others may be slow too
    report = found;
    reported.count_down();
  };
  runtime rt({.workers = 3, .stall = {.timeout = 10ms, .handler = note}});
  rt.run([&](rank& self) {
    if (self.id() == 1) reported.wait();
    self.sync();
  });
  CHECK_THAT(report.value_or(stall{}).message,
             says("rank 1 had not arrived; ranks 0, 2 called sync"));
}

TEST_CASE("a rank that wakes for while_waiting does not hide a stall") {
  barrier<> never_met(2, {}, {.stall = {.timeout = 0s}, .while_waiting = [](auto) {}});
  runtime rt({.workers = 2, .stall = {200ms, [&](const stall&) { never_met.abort("stalled"); }}});
  const auto body = [&](rank& self) {
    if (self.id() == 0) never_met.arrive_and_wait_for(30s);
    self.sync();
  };
  CHECK_THROWS_WITH(rt.run(body), says("stalled"));
}

TEST_CASE("ranks that cannot run are refused") {
  runtime rt({.workers = 2});
  const auto nothing = [](rank&) {};
  CHECK_THROWS_WITH(rt.run(0, nothing), says("0 ranks"));
  CHECK_THROWS_WITH(rt.run(static_cast<std::size_t>(-1), nothing), says("-1 ranks"));
  CHECK_THROWS_WITH(rt.run([&](rank&) { rt.run(nothing); }), says("inside a task or rank"));
  CHECK_THROWS_WITH(rt.for_each(8, [&](range) { rt.run(nothing); }), says("inside a task or rank"));
  CHECK_THROWS_WITH(rt.run([&](rank& self) { rt.for_each(1, [&](range) { self.sync(); }); }),
                    says("inside a loop or task"));
  check_usable(rt, 2);
}

}  // namespace lockstep::test
