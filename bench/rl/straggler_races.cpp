// Sixteen agents on two workers, one of them ten times slower. A bare CartPole costs too little to
// hold anyone up, so every step also does some arithmetic, as a heavier simulator would.

#include <chrono>
#include <functional>
#include <memory>
#include <thread>
#include <utility>

#include "harness/busy_work.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

constexpr std::size_t crew_size = 16;
constexpr std::size_t crew_workers = 2;
constexpr std::size_t slow_agent = crew_size - 1;
constexpr std::chrono::microseconds step_work{40};  // for the four instances of an agent

enum class straggler { none, burns, blocks };

class delayed_batch final : public rl::environment_batch {
 public:
  delayed_batch(std::unique_ptr<rl::environment_batch> inner, std::function<void()> delay)
      : inner_(std::move(inner)), delay_(std::move(delay)) {}

  void reset(std::uint64_t seed, rl::batch_state& state) override { inner_->reset(seed, state); }

  void step(std::span<const float> actions, rl::batch_state& state) override {
    delay_();
    inner_->step(actions, state);
  }

 private:
  std::unique_ptr<rl::environment_batch> inner_;
  std::function<void()> delay_;
};

rl::environment heavy_cart_pole(straggler kind) {
  const std::uint64_t work = steps_for(std::chrono::duration<double>(step_work).count());
  rl::environment world = rl::find_environment("CartPole-v1");
  world.make = [=, make = world.make](std::size_t instances, std::size_t agent) {
    std::function<void()> delay = [=] { busy_work(work); };
    if (agent == slow_agent && kind == straggler::burns) delay = [=] { busy_work(10 * work); };
    if (agent == slow_agent && kind == straggler::blocks) {
      // By the clock, each of the others also waits for the turns of those that share its worker.
      delay = [] { std::this_thread::sleep_for(10 * step_work * (crew_size / crew_workers)); };
    }
    return std::make_unique<delayed_batch>(make(instances, agent), std::move(delay));
  };
  return world;
}

/// For each step that was really collected.
double seconds_per_step(straggler kind, double quorum) {
  const bool has_own_thread = kind == straggler::blocks;
  runtime rt({.workers = crew_workers});
  rl::trainer trainer(rt, heavy_cart_pole(kind),
                      {.steps = 40'960,
                       .agents = has_own_thread ? crew_size - 1 : crew_size,
                       .envs = 4,
                       .rollout = 64,
                       .quorum = quorum,
                       .epochs = 2,
                       .batch = 512});
  if (has_own_thread) trainer.join(spawn_on::thread);
  std::uint64_t steps = 0;
  const double seconds = seconds_for([&] { steps = trainer.train().env_steps; });
  return seconds / static_cast<double>(steps);
}

race straggler_race(const std::string& name, straggler kind) {
  const auto line_up = [=] {
    return std::vector<contender>{
        {"one slow, quorum 0.9, a step", [=] { return seconds_per_step(kind, 0.9); }},
        {"undisturbed", [] { return seconds_per_step(straggler::none, 1); }, {}, 0.8},
        {"one slow, no quorum", [=] { return seconds_per_step(kind, 1); }}};
  };
  return {"straggler/" + name, line_up, 9};
}

}  // namespace

std::vector<race> straggler_races() {
  return {straggler_race("burning", straggler::burns),
          straggler_race("blocking", straggler::blocks)};
}

}  // namespace lockstep::bench
