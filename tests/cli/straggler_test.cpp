// From a real run to its report. How exact the cost is, `./dev bench report` measures.

#include <atomic>
#include <thread>

#include <lockstep/dynamic_barrier.hpp>
#include <lockstep/superstep.hpp>
#include <lockstep/trace.hpp>

#include "report_fixture.hpp"

namespace lockstep::test {
namespace {

constexpr int planted_steps = 5;
constexpr std::chrono::nanoseconds planted_delay = std::chrono::milliseconds(20);

/// The delay starts only once the other thread has done its part of the step.
class planted_straggler {
 public:
  void work(bool is_straggler) {
    if (!is_straggler) {
      ++done_;
      return done_.notify_all();
    }
    done_.wait(delays_++);
    std::this_thread::sleep_for(planted_delay);
  }

 private:
  std::atomic<int> done_ = 0;
  int delays_ = 0;
};

template <class Program>
json top_straggler_of(const Program& program) {
  const scratch_folder folder;
  trace recording(folder.path() / "run.json");
  program();
  recording.finish();
  const json late = report_on(contents(folder.path() / "run.json"))["stragglers"].at(0);
  CHECK(late["cost_ns"] > planted_delay.count() * planted_steps / 2);
  return late;
}

}  // namespace

TEST_CASE("a slow chunk's node is named") {
  runtime rt({.workers = 2});
  planted_straggler planted;
  superstep step(rt);
  const node even = step.for_each("even", 2, [](range) {});
  step.for_each("uneven", 2, [&](range chunk) { planted.work(chunk.contains(1)); }).after(even);
  const json late = top_straggler_of([&] { step.run_until([] { return false; }, planted_steps); });
  CHECK(late["node"] == "uneven");
}

TEST_CASE("a slow rank is named, among fibers too") {
  runtime rt({.workers = 2});
  planted_straggler planted;
  const json late = top_straggler_of([&] {
    rt.run(6, [&](rank& self) {
      for (int step = 0; step < planted_steps; ++step) {
        if (self.id() == 2 || self.id() == 4) planted.work(self.id() == 4);
        self.sync();
      }
    });
  });
  CHECK(late["name"] == "rank 4 on worker 1");
}

TEST_CASE("a slow member of a dynamic barrier is named") {
  planted_straggler planted;
  const json late = top_straggler_of([&] {
    dynamic_barrier round;
    const auto take_part = [&](dynamic_barrier::member self) {
      for (int step = 0; step < planted_steps; ++step) {
        planted.work(self.name() == "tortoise");
        self.arrive_and_wait();
      }
    };
    auto hare = round.join("hare");
    const std::jthread other(take_part, round.join("tortoise"));
    take_part(std::move(hare));
  });
  CHECK(late["name"] == "member \"tortoise\"");
}

}  // namespace lockstep::test
