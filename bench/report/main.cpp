// Plants a straggler, and sets what the report says it cost beside what it really cost: how much
// longer the untraced program runs with it than without.

#include <array>
#include <filesystem>
#include <fstream>
#include <memory>
#include <stdexcept>

#include <fmt/core.h>
#include <unistd.h>

#include <lockstep/dynamic_barrier.hpp>
#include <lockstep/superstep.hpp>
#include <lockstep/trace.hpp>

#include "harness/cores.hpp"
#include "harness/race.hpp"
#include "report/diagnosis.hpp"

namespace lockstep::bench {
namespace {

constexpr int steps_in_round = 200;

/// Two threads work for so long in each step, and one of them for longer.
struct workload {
  std::chrono::microseconds work;
  std::chrono::microseconds delay;

  /// By the clock, so that it takes as long on a core that shares its execution units.
  void perform(bool is_straggler) const {
    const auto end = std::chrono::steady_clock::now() + (is_straggler ? work + delay : work);
    while (std::chrono::steady_clock::now() < end) {
    }
  }
};

void run_graph(runtime& rt, const workload& load) {
  superstep step(rt);
  step.for_each("uneven", 2, [&](range chunk) { load.perform(chunk.contains(1)); });
  step.run_until([] { return false; }, steps_in_round);
}

void run_ranks(runtime& rt, const workload& load) {
  rt.run(2, [&](rank& self) {
    for (int step = 0; step < steps_in_round; ++step) {
      load.perform(self.id() == 1);
      self.sync();
    }
  });
}

void run_members(runtime& /*rt*/, const workload& load) {
  dynamic_barrier round;
  std::array members = {round.join("hare"), round.join("tortoise")};
  on_pinned_threads(2, [&](std::size_t index) {
    for (int step = 0; step < steps_in_round; ++step) {
      load.perform(index == 1);
      members[index].arrive_and_wait();
    }
  });
}

struct planted_program {
  const char* name;
  void (*run)(runtime&, const workload&);
  const char* straggler;  ///< How the report's name for it starts.
};

double reported_cost(runtime& rt, const planted_program& program, const workload& load) {
  const auto file =
      std::filesystem::temp_directory_path() / fmt::format("lockstep-{}.json", getpid());
  trace recording(file);
  program.run(rt, load);
  recording.finish();
  std::ifstream input(file);
  std::filesystem::remove(file);

  const cli::recorded_run run = cli::read_trace(input, file, 0);
  const cli::diagnosis found = cli::diagnose(run, {}, 0);
  for (const cli::culprit& each : found.culprits) {
    if (!name_of(each).starts_with(program.straggler)) continue;
    // The host may hold up the other thread for longer than the straggler was planted for.
    if (&each != found.culprits.data())
      fmt::print(stderr, "{} came first\n", name_of(found.culprits[0]));
    return each.sum.cost * 1e-9 / steps_in_round;
  }
  throw std::runtime_error(fmt::format("the report does not name {}", program.straggler));
}

race straggler_race(const planted_program& program, const workload& load) {
  const auto line_up = [=] {
    const auto rt = std::make_shared<runtime>(runtime_options{.workers = 2});
    const auto slowdown = [=] {
      const double even = seconds_for([&] { program.run(*rt, {load.work, {}}); });
      return (seconds_for([&] { program.run(*rt, load); }) - even) / steps_in_round;
    };
    return std::vector<contender>{{"slowdown", slowdown},
                                  {"reported", [=] { return reported_cost(*rt, program, load); }}};
  };
  return {fmt::format("{}, {} + {} us", program.name, load.work.count(), load.delay.count()),
          line_up};
}

std::vector<race> straggler_races() {
  using namespace std::chrono_literals;
  std::vector<race> races;
  for (const planted_program& program : {planted_program{"chunk", run_graph, "node \"uneven\""},
                                         {"rank", run_ranks, "rank 1"},
                                         {"member", run_members, "member \"tortoise\""}}) {
    races.push_back(straggler_race(program, {20us, 5us}));
    races.push_back(straggler_race(program, {20us, 20us}));
    races.push_back(straggler_race(program, {100us, 100us}));
  }
  return races;
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) {
  using namespace lockstep::bench;
  return run_races("A planted straggler's cost for one step, as reported and as it is.", argc, argv,
                   straggler_races);
}
