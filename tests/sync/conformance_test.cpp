// One suite over every barrier, flat and as a tree.

#include <atomic>
#include <latch>
#include <memory>
#include <stdexcept>

#include <lockstep/lockstep.hpp>

#include "support/catch.hpp"
#include "support/machines.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

using namespace std::chrono_literals;
using reason = broken_barrier::reason;
using completion = std::function<void()>;

// Hides each barrier's type, so that the suite is compiled once.
class subject {
 public:
  virtual ~subject() = default;
  virtual void cross(std::size_t index) = 0;
  virtual void cross_within(std::size_t index, std::chrono::nanoseconds limit) = 0;
  /// Returns the wait that goes with the arrival.
  virtual std::function<void(std::chrono::hours)> arrive(std::size_t index) = 0;
  virtual void abort(std::string_view why) = 0;
};

template <class Barrier>
class adapter final : public subject {
 public:
  template <class... Args>
  explicit adapter(const Args&... args) : barrier_(args...) {}

  void cross([[maybe_unused]] std::size_t index) override {
    if constexpr (is_indexed) {
      barrier_.arrive_and_wait(index);
    } else {
      barrier_.arrive_and_wait();
    }
  }
  void cross_within([[maybe_unused]] std::size_t index, std::chrono::nanoseconds limit) override {
    if constexpr (is_indexed) {
      barrier_.arrive_and_wait_for(index, limit);
    } else {
      barrier_.arrive_and_wait_for(limit);
    }
  }
  std::function<void(std::chrono::hours)> arrive(std::size_t index) override {
    const auto token = std::make_shared<typename Barrier::arrival_token>(
        barrier_.arrive(is_indexed ? static_cast<unsigned>(index) : 1U));
    return [this, token](std::chrono::hours limit) { barrier_.wait_for(std::move(*token), limit); };
  }
  void abort(std::string_view why) override { barrier_.abort(why); }

 private:
  static constexpr bool is_indexed = std::is_base_of_v<indexed_barrier, Barrier>;
  Barrier barrier_;
};

struct design {
  std::string name;
  bool on_big_server;

  bool names_the_missing() const { return name != "barrier"; }

  std::unique_ptr<subject> make(std::size_t n, const completion& done = {},
                                const stall_options& stall = {}) const {
    static const topology machine = big_server();
    barrier_options options{.stall = stall};
    if (on_big_server) options.layout = layout(machine, n, placement::spread);
    if (name == "sense") return std::make_unique<adapter<sense_barrier>>(n, done, options);
    if (name == "tournament")
      return std::make_unique<adapter<tournament_barrier>>(n, done, options);
    const auto count = static_cast<std::ptrdiff_t>(n);
    if (done) return std::make_unique<adapter<barrier<completion>>>(count, done, options);
    return std::make_unique<adapter<barrier<>>>(count, detail::no_completion(), options);
  }
};

std::ostream& operator<<(std::ostream& out, const design& kind) {
  return out << kind.name << (kind.on_big_server ? " on a big server" : "");
}

design each_design() {
  return GENERATE(design{"barrier", false}, design{"barrier", true}, design{"sense", false},
                  design{"tournament", false}, design{"tournament", true});
}

std::optional<broken_barrier> breakage_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const broken_barrier& thrown) {
    return thrown;
  }
  return std::nullopt;
}

bool breaks_by(reason cause, const std::function<void()>& action) {
  const auto thrown = breakage_of(action);
  return thrown && thrown->cause() == cause;
}

constexpr auto no_limit = std::chrono::hours::max();

}  // namespace

// The data is plain, so ThreadSanitizer checks the ordering. There are enough phases to cross the
// wrap of the phase counter.
TEST_CASE("nobody passes until all have arrived, and then all writes are visible") {
  const design kind = each_design();
  const std::size_t n = GENERATE(1U, 2U, 3U, 4U, 7U, 8U, 9U, 17U, 33U, 64U);
  const bool completes = GENERATE(false, true);
  CAPTURE(kind, n, completes);
  const std::size_t phases = n <= 4 ? 600 : 40;

  std::vector<std::vector<std::size_t>> written(2, std::vector<std::size_t>(n));
  std::size_t completed = 0;
  std::atomic<int> faults = 0;
  const auto all_wrote = [&](std::size_t phase) {
    return std::ranges::all_of(written[phase % 2], [&](std::size_t each) { return each == phase; });
  };
  const auto gate =
      kind.make(n, completes ? completion([&] { faults += !all_wrote(++completed); }) : nullptr);

  on_threads(n, [&](std::size_t index) {
    std::minstd_rand random(static_cast<unsigned>(index + 1));
    for (std::size_t phase = 1; phase <= phases; ++phase) {
      dawdle(random);
      written[phase % 2][index] = phase;
      if (random() % 4 == 0) {
        const auto wait = gate->arrive(index);
        dawdle(random);
        wait(no_limit);
      } else {
        gate->cross(index);
      }
      faults += !all_wrote(phase) || (completes && completed != phase);
    }
  });
  CHECK(faults == 0);
  CHECK(completed == (completes ? phases : 0));
}

TEST_CASE("arriving never blocks, and the last arrival completes the phase") {
  const design kind = each_design();
  const std::size_t n = GENERATE(2U, 40U, 128U);
  CAPTURE(kind, n);
  int completed = 0;
  const auto gate = kind.make(n, [&] { ++completed; });
  for (int phase = 0; phase < 30; ++phase) {
    for (std::size_t index = 1; index < n; ++index) gate->arrive(index);
    REQUIRE(completed == phase);
    gate->arrive(0)(0h);
    REQUIRE(completed == phase + 1);
  }
}

TEST_CASE("a timeout breaks the barrier for everyone and says who had not arrived") {
  const design kind = each_design();
  const std::size_t n = GENERATE(4U, 20U);
  CAPTURE(kind, n);
  const auto gate = kind.make(n);
  for (std::size_t index = 0; index < n; ++index) gate->arrive(index);  // a phase that goes well

  std::vector<std::function<void(std::chrono::hours)>> waits;
  for (std::size_t index = 3; index < n; ++index) waits.push_back(gate->arrive(index));
  std::vector<std::optional<broken_barrier>> seen(waits.size() + 1);
  on_threads(seen.size(), [&](std::size_t i) {
    seen[i] = breakage_of([&] { i == 0 ? gate->cross_within(0, 2ms) : waits[i - 1](no_limit); });
  });
  seen.push_back(breakage_of([&] { gate->cross(1); }));

  for (const auto& each : seen) {
    REQUIRE(each);
    if (!each) continue;
    CHECK(each->cause() == reason::timed_out);
    CHECK(each->missing_count() == 2);
    const std::vector<std::size_t> missing(each->missing().begin(), each->missing().end());
    CHECK(missing ==
          (kind.names_the_missing() ? std::vector<std::size_t>{1, 2} : std::vector<std::size_t>{}));
    CHECK_THAT(each->what(),
               says("phase 1") && says(kind.names_the_missing() ? "participants 1-2" : "2 of "));
  }
}

TEST_CASE("a timeout that races the last arrival ends the phase for all or for none") {
  const design kind = each_design();
  const std::size_t n = GENERATE(2U, 10U);
  CAPTURE(kind, n);
  for (unsigned round = 0; round < 60; ++round) {
    const auto gate = kind.make(n);
    std::atomic<std::size_t> passed = 0;
    on_threads(n, [&](std::size_t index) {
      passed += !breakage_of([&] { gate->cross_within(index, index == 0 ? round * 5us : 1h); });
    });
    REQUIRE(passed % n == 0);
  }
}

TEST_CASE("abort wakes sleepers, but spares a phase that has ended") {
  const design kind = each_design();
  const std::size_t n = GENERATE(2U, 20U);
  CAPTURE(kind, n);
  const auto gate = kind.make(n);
  const auto earlier = gate->arrive(1);
  for (std::size_t index = 0; index < n; ++index) {
    if (index != 1) gate->arrive(index);
  }

  const auto wait = gate->arrive(0);
  std::atomic<pid_t> sleeper = 0;
  std::string message;
  std::jthread waiter([&] {
    sleeper = gettid();
    message = message_of([&] { wait(no_limit); });
  });
  CHECK(eventually([&] { return is_asleep(sleeper); }));
  gate->abort("the disk is full");
  waiter.join();
  CHECK_THAT(message, says("the disk is full"));
  CHECK_NOTHROW(earlier(no_limit));
  CHECK(breaks_by(reason::aborted, [&] { gate->cross(1); }));
}

TEST_CASE("a completion function's exception reaches its thread and breaks the barrier") {
  const design kind = each_design();
  const std::size_t n = GENERATE(2U, 20U);
  const auto gate = kind.make(n, [] { throw std::domain_error("no good"); });
  const auto wait = gate->arrive(0);
  for (std::size_t index = 2; index < n; ++index) gate->arrive(index);
  CHECK_THROWS_AS(gate->cross(1), std::domain_error);
  CHECK(breaks_by(reason::completion_failed, [&] { wait(no_limit); }));
}

TEST_CASE("the first thread out may destroy the barrier") {
  const design kind = each_design();
  const std::size_t n = GENERATE(2U, 3U, 20U);
  CAPTURE(kind, n);
  constexpr std::size_t rounds = 150;
  std::vector<subject*> gates;
  std::vector<std::atomic_flag> claimed(rounds);
  for (std::size_t round = 0; round < rounds; ++round) gates.push_back(kind.make(n).release());
  CHECK_NOTHROW(on_threads(n, [&](std::size_t index) {
    std::minstd_rand random(static_cast<unsigned>(index + 1));
    for (std::size_t round = 0; round < rounds; ++round) {
      dawdle(random);
      gates[round]->cross(index);
      // Relaxed, so that only the barrier orders the others' last touches before this.
      if (!claimed[round].test_and_set(std::memory_order_relaxed)) delete gates[round];
    }
  }));
}

TEST_CASE("a stall is reported once, and the wait goes on") {
  const design kind = each_design();
  CAPTURE(kind);
  constexpr std::size_t n = 12;
  std::vector<stall> reports;
  std::latch reported(1);
  const auto note = [&](const stall& found) {
    reports.push_back(found);
    reported.count_down();
  };
  const auto gate = kind.make(n, {}, {.timeout = 2ms, .handler = note});
  std::vector<std::function<void(std::chrono::hours)>> waits;
  for (std::size_t index = 1; index < n; ++index) waits.push_back(gate->arrive(index));
  on_threads(n, [&](std::size_t index) {
    if (index > 0) return waits[index - 1](no_limit);
    reported.wait();
    gate->cross(0);
  });
  REQUIRE(reports.size() == 1);
  CHECK_THAT(reports[0].message, says(kind.names_the_missing() ? "participant 0 had" : "1 of 12"));
  CHECK(reports[0].missing.size() == (kind.names_the_missing() ? 1 : 0));
}

TEST_CASE("threads that share one CPU make progress") {
  const auto gate = each_design().make(2);
  const unsigned only = own_cpus().front();
  CHECK_NOTHROW(on_threads(2, [&](std::size_t index) {
    confine_to(only);
    for (int phase = 0; phase < 2000; ++phase) gate->cross(index);
  }));
}

TEST_CASE("a task that waits gets an error, and a rank does not") {
  const design kind = each_design();
  runtime rt({.workers = 2});
  const auto gate = kind.make(2);
  CHECK_NOTHROW(rt.run([&](rank& self) { gate->cross(self.id()); }));
  CHECK_THROWS_WITH(rt.for_each(2, [&](range r) { gate->cross(r.start()); }),
                    says("a task waited"));
}

}  // namespace lockstep::test
