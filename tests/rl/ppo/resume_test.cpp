#include <filesystem>
#include <stdexcept>

#include <lockstep/recovery.hpp>
#include <lockstep/rl/trainer.hpp>

#include "support/catch.hpp"
#include "support/scratch_folder.hpp"
#include "toy_world.hpp"

namespace lockstep::test {
namespace {

struct training_life {
  rl::environment world = rl::find_environment("CartPole-v1");
  rl::ppo_options options = {.seed = 5,
                             .steps = 700,
                             .target_return = 1e6,
                             .agents = 3,
                             .envs = 1,
                             .rollout = 25,
                             .churn = 0.4,
                             .epochs = 2,
                             .batch = 40,
                             .hidden = {4},
                             .noise_correlation = 0.5};
  recovery_options saving = {};
  std::size_t workers = 2;
  std::vector<rl::agent_event> script = {};
  std::function<void(const rl::progress&, recovery&)> on_update = [](auto&, auto&) {};

  struct story {
    std::string hash;
    std::vector<rl::agent_event> events;
    std::vector<double> figures;
    friend bool operator==(const story&, const story&) = default;
  };

  story live() const {
    runtime rt({.workers = workers});
    rl::trainer teacher(rt, world, options);
    if (!script.empty()) teacher.replay(script);
    story told;
    recovery guard(rt, saving);
    guard.keep("figures", told.figures);
    teacher.train(guard, [&](const rl::progress& now) {
      told.figures.insert(told.figures.end(), {now.value_loss, now.episode_return.value_or(0),
                                               static_cast<double>(now.joins + now.leaves)});
      if (now.updates == 4) teacher.join();  // so that these requests are in a snapshot
      if (now.updates == 6) teacher.leave(3);
      on_update(now, guard);
    });
    told.hash = teacher.policy().hash();
    told.events.assign(teacher.events().begin(), teacher.events().end());
    return told;
  }
};

/// CartPole, but for a save or a restore that fails.
rl::environment forgetful_world(bool can_save) {
  struct batch final : rl::environment_batch {
    void reset(std::uint64_t seed, rl::batch_state& state) override { inner->reset(seed, state); }
    void step(std::span<const float> actions, rl::batch_state& state) override {
      inner->step(actions, state);
    }
    std::vector<std::byte> save(const rl::batch_state& state) const override {
      return saves ? inner->save(state) : throw std::runtime_error("it forgot");
    }
    void restore(std::span<const std::byte>, rl::batch_state&) override {
      throw std::runtime_error("it forgot");
    }
    std::unique_ptr<environment_batch> inner;
    bool saves = false;
  };
  rl::environment world = rl::find_environment("CartPole-v1");
  world.make = [make = world.make, can_save](std::size_t count, std::size_t agent) {
    auto made = std::make_unique<batch>();
    made->inner = make(count, agent);
    made->saves = can_save;
    return made;
  };
  return world;
}

}  // namespace

TEST_CASE("training that stops after every update, and resumes elsewhere, ends the same") {
  training_life run{.world = rl::find_environment(GENERATE("CartPole-v1", "Pendulum-v1"))};
  run.options.target_return.reset();
  const auto undisturbed = run.live();
  if (GENERATE(false, true)) run.script = undisturbed.events;

  const scratch_folder folder;
  run.saving = {.folder = folder.path(), .resume = true};
  run.on_update = [](auto&, recovery& guard) { guard.request_stop(); };
  training_life::story told;
  for (std::size_t life = 1; 3 * life <= undisturbed.figures.size(); ++life) {
    run.workers = 1 + life % 3;
    run.world.blocks = life % 4 == 0;
    told = run.live();
    REQUIRE(told.figures.size() == 3 * life);
  }
  CHECK(told == undisturbed);
  CHECK(run.live() == undisturbed);  // with nothing left to do
}

TEST_CASE("training that rolls back ends the same") {
  training_life run;
  const auto undisturbed = run.live();
  std::vector<std::uint64_t> faults = {7, 5, 1};
  run.saving = {.every_steps = 2, .retries = 1};
  run.on_update = [&](const rl::progress& now, auto&) {
    if (faults.empty() || faults.back() != now.updates) return;
    faults.pop_back();
    throw std::runtime_error("a planted fault");
  };
  CHECK(run.live() == undisturbed);
  CHECK(faults.empty());
}

TEST_CASE("training does not resume with other settings, or lose an agent's state in silence") {
  const scratch_folder folder;
  training_life run{.saving = {.folder = folder.path(), .resume = true, .every_steps = 7}};
  run.options.target_return.reset();
  run.world = forgetful_world(false);
  CHECK_THROWS_WITH(run.live(), says("could not be saved: it forgot"));
  run.world = forgetful_world(true);
  run.saving.every_steps = 11;
  run.live();
  CHECK_THROWS_WITH(run.live(), says("could not be restored: it forgot"));
  run.options.hidden = {4, 4};
  CHECK_THROWS_WITH(run.live(), says("hidden is '4' there and '4,4' here"));
  run.world.can_save = false;
  CHECK_THROWS_WITH(run.live(), says("cannot be saved"));
}

TEST_CASE("a trainer's checkpoint of version 1 still resumes") {
  const scratch_folder folder;
  std::filesystem::copy(LOCKSTEP_TRAINER_CHECKPOINT, folder.path() / "checkpoint-0000000005.lsc");
  training_life run;
  const auto undisturbed = run.live();
  run.saving = {.folder = folder.path(), .resume = true};
  std::uint64_t first_update = 0;
  run.on_update = [&](const rl::progress& now, auto&) {
    if (first_update == 0) first_update = now.updates;
  };
  const auto told = run.live();
  CHECK(first_update == 6);
  CHECK(told.events == undisturbed.events);
  // The file may be from another instruction set.
  CHECK(told.figures.at(15) == Approx(undisturbed.figures.at(15)).epsilon(1e-3));
}

}  // namespace lockstep::test
