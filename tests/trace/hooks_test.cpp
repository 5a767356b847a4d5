// What real runs leave in a trace.

#include <array>
#include <atomic>
#include <chrono>
#include <latch>
#include <span>
#include <stdexcept>
#include <thread>
#include <vector>

#include <lockstep/lockstep.hpp>
#include <lockstep/recovery.hpp>

#include "support/threads.hpp"
#include "traces.hpp"

namespace lockstep::test {
namespace {

constexpr std::int64_t delay_ns = 20'000'000;

/// Makes one thread arrive at least `delay_ns` after another, however busy the machine.
class planted_delay {
 public:
  void about_to_arrive() { waiter_ = gettid(); }
  void straggle() {
    eventually([this] { return waiter_ != 0 && is_asleep(waiter_); });
    std::this_thread::sleep_for(std::chrono::nanoseconds(delay_ns));
  }

 private:
  std::atomic<pid_t> waiter_ = 0;
};

/// A busy machine may make anyone else late too, so this finds the step rather than the worst.
const json& last_in(const json& series, std::int64_t step) {
  for (const json& each : series.at("worst")) {
    if (each.at("step") == step) return each.at("last");
  }
  throw std::runtime_error("no such step in " + series.dump());
}

std::string who(const json& series, const json& last) {
  return series.at("participants").at(last.at("participant").get<std::size_t>()).at("name");
}

}  // namespace

TEST_CASE("a late rank is named with its cost, on a thread or a fiber") {
  const std::size_t each = GENERATE(1U, 3U);
  planted_delay delay;
  const json series = series_of([&] {
    runtime({.workers = 2}).run(2 * each, [&](rank& self) {
      self.sync();
      if (self.id() == each - 1) delay.about_to_arrive();
      if (self.id() == each) delay.straggle();
      static_cast<void>(self.all_reduce(1, sum));
    });
  })[0];
  CHECK(series["name"] == std::to_string(2 * each) + " ranks");
  CHECK(series["totals"]["steps"] == 3);
  const json& last = last_in(series, 1);
  CHECK(who(series, last) == "worker 1");
  CHECK(last.at("rank") == each);
  CHECK(figure(last, "cost_ns") > delay_ns * 9 / 10);
  CHECK(figure(series["participants"][0], "waiting_ns") > delay_ns * 9 / 10);
  CHECK(figure(series["participants"][1], "compute_ns") > delay_ns * 9 / 10);
}

TEST_CASE("bytes are counted for mail, puts, gets and collectives") {
  const std::size_t workers = GENERATE(1U, 2U, 4U);
  const json series = series_of([&] {
    runtime({.workers = workers}).run(4, [](rank& self) {
      mailbox<int> mail(self);
      distributed_array<double> array(self, 4);
      std::vector<double> values(3);
      mail.send(0, 1);
      array.put(1, 0, 2.0);
      array.get(3, 0, values);
      self.sync();
      self.all_reduce(std::span(values), sum);
      self.broadcast(std::span(values), 0);
    });
  })[0];
  CHECK(named(series["stages"], "sync")["bytes"] == 4 * (4 + 8 + 24));
  CHECK(named(series["stages"], "all_reduce")["bytes"] == 4 * 24);
  CHECK(named(series["stages"], "broadcast")["bytes"] == 24);
  CHECK(total(series["participants"], "received_bytes") == 4 * 36 + 4 * 24 + 3 * 24);
  // Rank 3 sends its own two parcels and answers every get.
  if (workers == 4) CHECK(named(series["stages"], "sync")["h_bytes"] == 4 + 8 + 4 * 24);
}

TEST_CASE("a group's meetings are a nested series, and runs that are alike share one") {
  const json all = series_of([] {
    runtime rt({.workers = 2});
    for (int run = 0; run < 2; ++run) {
      rt.run(4, [](rank& self) {
        group half = self.split(static_cast<int>(self.id() % 2));
        for (int step = 0; step < 300; ++step) static_cast<void>(half.all_reduce(1, sum));
      });
    }
  });
  REQUIRE(all.size() == 3);
  CHECK(named(all, "4 ranks")["totals"]["steps"] == 4);
  CHECK(named(all, "4 ranks")["nested"] == false);
  const json& odd = named(all, "group of ranks 1, 3");
  CHECK(odd["nested"] == true);
  CHECK(odd["totals"]["steps"] == 600);
  CHECK(total(odd["participants"], "steps") == 1200);
}

TEST_CASE("a graph's nodes, edges and stages are recorded, and a serial node is blamed") {
  const json all = series_of([] {
    runtime rt({.workers = 2});
    superstep step(rt);
    const auto spread = step.for_each("spread", 64, [](range) {}, {.grain = 1});
    step.task("serial",
              [&] {
                rt.for_each(1, [](range) {});
                std::this_thread::sleep_for(std::chrono::nanoseconds(delay_ns / 4));
              })
        .after(spread);
    step.run_until([] { return false; }, 4);
    for (int loop = 0; loop < 300; ++loop) {
      rt.reduce(64, 0, sum, [](range) { return 1; }, {.grain = 1});
    }
  });
  REQUIRE(all.size() == 2);
  const json& graph = named(all, "graph of spread, serial");
  CHECK(named(graph["stages"], "serial")["steps"] == 4);
  CHECK(graph["nodes"][1]["after"] == json{0});
  CHECK(graph["nodes"][1]["kind"] == "task");
  CHECK(figure(graph["nodes"][0], "compute_ns") > 0);
  CHECK(figure(graph["nodes"][1], "compute_ns") > delay_ns * 9 / 10);
  const json& last = last_in(graph, 1);
  CHECK(who(graph, last) == "worker 0");
  CHECK(last.at("node") == 1);
  CHECK(figure(last, "cost_ns") > delay_ns / 5);
  CHECK(named(named(all, "loops")["stages"], "reduce")["steps"] == 300);
  CHECK(named(all, "loops")["totals"]["steps"] == 300);
}

#if !defined(LOCKSTEP_TEST_SANITIZED)  // ThreadSanitizer cannot follow oneTBB's tasks
TEST_CASE("nodes that overlap are one stage, and each keeps its own time") {
  const json graph = series_of([] {
    runtime rt({.workers = 3});
    superstep step(rt);
    const auto nap = [](range) { std::this_thread::sleep_for(std::chrono::milliseconds(1)); };
    step.for_each("left", 4, nap, {.grain = 1});
    step.for_each("right", 8, nap, {.grain = 1});
    step.run();
  })[0];
  CHECK(graph["stages"][0]["name"] == "left + right");
  CHECK(figure(graph["nodes"][0], "compute_ns") > 3'900'000);
  CHECK(figure(graph["nodes"][1], "compute_ns") > 7'900'000);
}
#endif

#ifdef LOCKSTEP_TEST_HAS_PLUGINS
TEST_CASE("a device is a participant, with its nodes' time and the bytes that they copy") {
  const json graph = series_of([] {
    runtime rt({.workers = 1});
    const device host("host:0");
    std::vector<int> values(100);
    const device_buffer<int> one(host, 100);
    const device_buffer<int> other(host, 100);
    std::latch both_running(2);
    superstep step(rt);
    const auto first = step.copy("up", values, one);
    for (const auto* buffer : {&one, &other}) {
      step.on_device("again", host,
                     [&, buffer](stream& work) {
                       both_running.arrive_and_wait();
                       work.copy(values, *buffer);
                     })
          .after(first);
    }
    step.run();
  })[0];
  const json& host = named(graph["participants"], "host:0");
  CHECK(host["kind"] == "device");
  CHECK(host["sent_bytes"] == 1200);
  CHECK(graph["nodes"][0]["bytes"] == 400);
  CHECK(graph["nodes"][2]["device"] == "host:0");
  CHECK(graph["participants"][0]["compute_ns"] == 0);
  CHECK(who(graph, last_in(graph, 1)) == "host:0");
}
#endif

TEST_CASE("barriers that are used alone name who was late") {
  const bool is_split = GENERATE(false, true);
  const auto cross = [&](const auto& at_once, const auto& in_two) {
    planted_delay delay;
    on_threads(2, [&](std::size_t index) {
      for (int phase = 0; phase < 3; ++phase) {
        if (phase == 1) index == 0 ? delay.about_to_arrive() : delay.straggle();
        is_split ? in_two(index) : at_once(index);
      }
    });
  };
  const json all = series_of([&] {
    tournament_barrier indexed(2);
    cross([&](std::size_t index) { indexed.arrive_and_wait(index); },
          [&](std::size_t index) { indexed.wait(indexed.arrive(index)); });
    barrier<> plain(2);
    cross([&](std::size_t) { plain.arrive_and_wait(); },
          [&](std::size_t) { plain.wait(plain.arrive()); });
    dynamic_barrier dynamic;
    std::array members{dynamic.join("prompt"), dynamic.join("tardy")};
    cross([&](std::size_t index) { members[index].arrive_and_wait(); },
          [&](std::size_t index) { members[index].arrive(), members[index].wait(); });
  });
  REQUIRE(all.size() == 3);
  for (const json& series : all) {
    CHECK(figure(last_in(series, 1), "cost_ns") > delay_ns * 9 / 10);
    CHECK(figure(last_in(series, 1), "waited_ns") > delay_ns * 9 / 10);
    CHECK(series["participants"].size() == 2);
    CHECK(series["runtime"] == 0);
  }
  CHECK(all[0]["totals"]["steps"] == 3);
  CHECK(who(all[0], last_in(all[0], 1)) == "participant 1");
  CHECK_THAT(who(all[1], last_in(all[1], 1)), says("thread "));
  CHECK(who(all[2], last_in(all[2], 1)) == "tardy");
}

TEST_CASE("a barrier among ranks knows them, and its wait is not their compute") {
  planted_delay delay;
  const json all = series_of([&] {
    barrier<> gate(4);
    runtime({.workers = 2}).run(4, [&](rank& self) {
      gate.arrive_and_wait();
      if (self.id() == 0) delay.about_to_arrive();
      if (self.id() == 2) delay.straggle();
      gate.arrive_and_wait();
    });
  });
  const json& gate = named(all, "barrier of 4");
  CHECK(gate["nested"] == true);
  CHECK(who(gate, last_in(gate, 1)) == "rank 2");
  CHECK(figure(named(all, "4 ranks")["participants"][0], "other_ns") > delay_ns * 9 / 10);
}

TEST_CASE("a spawned member's time on a worker is that worker's compute") {
  const json all = series_of([] {
    dynamic_barrier round;
    runtime({.workers = 1}).run([&](rank& self) {
      auto host = round.join("host");
      spawn(self, round.join("guest"), [](dynamic_barrier::member& guest) {
        for (int phase = 0; phase < 2; ++phase) {
          std::this_thread::sleep_for(std::chrono::nanoseconds(delay_ns / 2));
          guest.arrive_and_wait();
        }
      });
      for (int phase = 0; phase < 2; ++phase) host.arrive_and_wait();
    });
  });
  CHECK(figure(named(all, "1 rank")["totals"], "work_ns") > delay_ns * 9 / 10);
}

TEST_CASE("snapshots, rollbacks and resumes are marked, and the pauses are summed") {
  const scratch_folder folder;
  const auto run_to = [&](std::uint64_t last) {
    runtime rt({.workers = 1});
    recovery guard(rt, {.folder = folder.path(), .resume = true, .every_steps = 2, .retries = 1});
    guard.keep(
        "slow", [](state_writer&) { std::this_thread::sleep_for(std::chrono::milliseconds(2)); },
        [](state_reader&) {});
    bool has_failed = false;
    const auto advance = [&] {
      if (guard.step() == 5 && !std::exchange(has_failed, true)) throw std::runtime_error("oops");
      return false;
    };
    guard.run_until(advance, last);
  };
  run_to(3);
  const json whole = trace_of([&] { run_to(7); });
  const std::vector<std::string> marks = marks_in(whole, "recovery");
  REQUIRE(marks.size() == 4);
  CHECK_THAT(marks[0], says("resume: resuming from"));
  CHECK(marks[1] == "rollback: going back to step 4 (retry 1 of 1) after a failure: oops");
  CHECK(marks[2] == "snapshot: of step 4");
  CHECK(whole["lockstep"]["snapshots"] == 2);
  CHECK(whole["lockstep"]["rollbacks"] == 1);
  CHECK(figure(whole["lockstep"], "snapshot_ns") > 3'900'000);
}

TEST_CASE("changes of membership are marked, and whoever misses a deadline is blamed for it") {
  const late_policy late = GENERATE(late_policy::keep, late_policy::evict);
  const json whole = trace_of([&] {
    dynamic_barrier round({.deadline = std::chrono::nanoseconds(delay_ns), .late = late});
    auto present = round.join("present");
    auto absent = round.join("absent");
    present.arrive_and_wait();
  });
  const json& series = whole["lockstep"]["series"][0];
  CHECK(who(series, last_in(series, 0)) == "absent");
  CHECK(figure(last_in(series, 0), "cost_ns") > delay_ns * 9 / 10);
  CHECK(named(series["participants"], "absent")["missed"] == 1);
  CHECK(series["joins"] == 2);
  CHECK(series["evictions"] == (late == late_policy::evict ? 1 : 0));
  std::vector<std::string> expected{"join: present", "join: absent", "evict: absent"};
  if (late == late_policy::keep) {
    expected.back() = "miss: absent";
    expected.emplace_back("leave: absent");
  }
  expected.emplace_back("leave: present");
  CHECK(marks_in(whole, "membership") == expected);
}

TEST_CASE("a failure is marked, and the steps before it are kept") {
  const json whole = trace_of([] {
    runtime rt({.workers = 2});
    CHECK_THROWS(rt.run(3, [](rank& self) {
      self.sync();
      if (self.id() == 2) throw std::runtime_error("bad rank");
      self.sync();
    }));
    superstep step(rt);
    step.task("throws", [] { throw std::runtime_error("bad node"); });
    CHECK_THROWS(step.run());
  });
  CHECK(whole["lockstep"]["series"][0]["totals"]["steps"] == 1);
  CHECK(whole["lockstep"]["series"][1]["totals"]["steps"] == 0);
  CHECK(marks_in(whole, "failure") ==
        std::vector<std::string>{"failure: rank 2 failed in superstep 1: bad rank",
                                 "failure: bad node"});
}

TEST_CASE("runtimes at the same time keep apart, and every step counts when detail is dropped") {
  constexpr int steps = 1500;
  const json whole = trace_of(
      [] {
        std::array runtimes{runtime({.workers = 2}), runtime({.workers = 2})};
        on_threads(2, [&](std::size_t index) {
          runtimes[index].run([](rank& self) {
            for (int step = 1; step < steps; ++step) self.sync();
          });
        });
      },
      {.slices = 200});
  const json& all = whole["lockstep"]["series"];
  REQUIRE(all.size() == 2);
  CHECK(all[0]["runtime"] != all[1]["runtime"]);
  for (const json& series : all) {
    CHECK(series["totals"]["steps"] == steps);
    CHECK(total(series["stragglers"], "times") == steps);
  }
  CHECK(whole["traceEvents"].size() < 400);
}

TEST_CASE("traces may start and finish while work is under way") {
  std::atomic<int> rounds = 0;
  const std::jthread busy([&](const std::stop_token& stop) {
    runtime rt({.workers = 2});
    for (dynamic_barrier round; !stop.stop_requested(); ++rounds) {
      rt.for_each(8, [](range) {}, {.grain = 1});
      rt.run(3, [&](rank& self) {
        self.sync();
        round.join(std::to_string(self.id())).arrive_and_wait();
      });
    }
  });
  for (int again = 0; again < 10; ++again) {
    const json all = series_of([&] {
      const int before = rounds;
      CHECK(eventually([&] { return rounds > before + 1; }));
    });
    CHECK(figure(named(all, "3 ranks")["totals"], "steps") >= 2);
  }
}

}  // namespace lockstep::test
