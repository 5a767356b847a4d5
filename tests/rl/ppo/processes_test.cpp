#include <limits>
#include <stdexcept>

#include <lockstep/recovery.hpp>
#include <lockstep/rl/trainer.hpp>

#include "support/catch.hpp"
#include "support/joined_threads.hpp"
#include "support/scratch_folder.hpp"
#include "toy_world.hpp"

namespace lockstep::test {
namespace {

struct joint_training {
  rl::environment world = rl::find_environment("CartPole-v1");
  rl::ppo_options options = {.seed = 3,
                             .steps = 1500,
                             .agents = 3,
                             .envs = 2,
                             .rollout = 60,
                             .epochs = 2,
                             .batch = 400,
                             .hidden = {20}};
  recovery_options saving = {};
  std::vector<rl::agent_event> script = {};
  std::function<void(rl::trainer&, const rl::progress&, recovery&)> steer = [](auto&&...) {};

  struct result {
    std::string hash;
    std::vector<rl::agent_event> events;
    std::vector<double> figures;
    friend bool operator==(const result&, const result&) = default;
  };

  result in(process_group* own) const {
    runtime rt({.workers = own != nullptr ? 1 + own->id() % 2 : 1, .placement = placement::none});
    rl::trainer teacher(rt, world, options);
    if (!script.empty()) teacher.replay(script);
    recovery_options across = saving;
    across.across = own;
    recovery guard(rt, across);
    const rl::progress end =
        teacher.train(guard, [&](const rl::progress& now) { steer(teacher, now, guard); });
    return {teacher.policy().hash(),
            {teacher.events().begin(), teacher.events().end()},
            {end.policy_loss, end.value_loss, static_cast<double>(end.env_steps),
             static_cast<double>(end.joins + end.leaves), end.has_reached_target ? 1.0 : 0.0}};
  }

  std::vector<result> across(std::size_t processes) const {
    return in_processes(processes, [this](process_group& own) { return in(&own); });
  }
};

bool is_last_process(const recovery& guard) {
  const process_group* const all = guard.options().across;
  return all == nullptr || all->id() + 1 == all->size();
}

/// All ask for the first change, and only the last process for the others.
void change_agents(rl::trainer& teacher, const rl::progress& now, const recovery& guard) {
  if (now.updates == 1) teacher.join();
  if (now.updates == 2 && is_last_process(guard)) teacher.join();
  if (now.updates == 3 && is_last_process(guard)) teacher.leave(3);
}

}  // namespace

TEST_CASE("a policy has the same bits in any number of processes, as agents come and go") {
  joint_training run{.world = rl::find_environment(GENERATE("CartPole-v1", "Pendulum-v1")),
                     .steer = change_agents};
  run.options.batch = run.world.spaces.is_discrete() ? 400 : 50;  // six shards, or one
  run.options.churn = 0.3;
  run.options.steps = 2000;
  if (run.world.spaces.is_discrete()) run.options.target_return = 1e6;
  const auto alone = run.in(nullptr);
  for (const std::size_t processes : {1U, 2U, 3U, 5U}) {
    CAPTURE(processes);
    CHECK(run.across(processes) == std::vector(processes, alone));
  }
  run.options.target_return = -1e6;
  CHECK(run.across(3) == std::vector(3, run.in(nullptr)));
}

TEST_CASE("each agent runs in one process, and all hear when it fails") {
  const auto world_noting = [](std::atomic<unsigned>& agents) {
    return hooked(rl::find_environment("CartPole-v1"), [&agents](const step_context& now) {
      agents |= 1U << now.agent;
      if (now.agent == 1 && now.step == 70) throw std::runtime_error("it fell over");
    });
  };
  std::array<std::atomic<unsigned>, 3> agents{};
  const auto results = in_processes(2, [&](process_group& own) {
    return joint_training{.world = world_noting(agents[own.id()])}.in(&own);
  });
  CHECK((agents[0] == 0b101 && agents[1] == 0b010));
  CHECK(results == std::vector(2, joint_training{.world = world_noting(agents[2])}.in(nullptr)));
  CHECK(results[0].events.back().reason == "it fell over");
}

TEST_CASE("a quorum counts the agents of all the processes, and replays in any") {
  // Each process has one agent, and without the other's quorum the slow one would not be cut.
  joint_training run{.world = hooked(rl::find_environment("CartPole-v1"), [](const auto& now) {
                       if (now.agent == 1)
                         std::this_thread::sleep_for(std::chrono::milliseconds(5));
                     })};
  run.world.blocks = GENERATE(false, true);
  run.options.agents = 2;
  run.options.rollout = 3000;
  run.options.quorum = 0.5;
  const auto results = run.across(2);
  CHECK(results[0] == results[1]);
  CHECK(results[0].events.back().what == rl::agent_event::kind::cut_short);

  run.world = rl::find_environment("CartPole-v1");
  run.script = results[0].events;
  CHECK(run.in(nullptr) == results[0]);
  CHECK(run.across(3)[2] == results[0]);
}

TEST_CASE("training stops for one process, resumes in others, and rolls back when one fails") {
  joint_training run{.steer = change_agents};
  run.options.steps = 3000;
  run.options.churn = 0.3;
  const auto alone = run.in(nullptr);

  const scratch_folder folder;
  run.saving = {.folder = folder.path(), .resume = true, .retries = 1};
  run.steer = [](rl::trainer& teacher, const rl::progress& now, recovery& guard) {
    change_agents(teacher, now, guard);
    if (is_last_process(guard)) guard.request_stop();
  };
  for (const std::size_t processes : {3U, 1U}) run.across(processes);
  CHECK(exists(folder.path() / "checkpoint-0000000002.lsc"));

  bool has_failed = false;
  run.steer = [&](rl::trainer& teacher, const rl::progress& now, recovery& guard) {
    change_agents(teacher, now, guard);
    if (!is_last_process(guard) || now.updates != 3 || std::exchange(has_failed, true)) return;
    throw std::runtime_error("a planted fault");
  };
  CHECK(run.across(2) == std::vector(2, alone));
  CHECK(has_failed);
}

TEST_CASE("other options, or a bad number, in one process end the training in all") {
  const auto messages_with = [](void (*spoil)(joint_training&)) {
    return failures_in(2, [spoil](process_group& own) {
      joint_training run;
      if (own.id() == 1) spoil(run);
      run.in(&own);
    });
  };
  CHECK_THAT(messages_with([](joint_training& run) { run.options.seed = 4; })[0],
             says("than process 1: seed is '3' there and '4' here"));
  const auto poison = [](joint_training& run) {
    run.world = hooked(run.world, [](const step_context& now) {
      now.state.rewards[0] = std::numeric_limits<float>::quiet_NaN();
    });
  };
  CHECK_THAT(messages_with(poison)[0], says("gave NaN as a reward in instance 0 of agent 1"));
}

}  // namespace lockstep::test
