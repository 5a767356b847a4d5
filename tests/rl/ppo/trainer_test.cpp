#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <limits>
#include <map>
#include <stdexcept>

#include <lockstep/rl/trainer.hpp>

#include "support/catch.hpp"
#include "support/threads.hpp"
#include "toy_world.hpp"

namespace lockstep::test {
namespace {

using namespace std::chrono_literals;
using event_kind = rl::agent_event::kind;
using event_list = std::vector<rl::agent_event>;

rl::ppo_options small_run() {
  return {.seed = 5,
          .steps = 2000,
          .agents = 3,
          .envs = 2,
          .rollout = 40,
          .epochs = 2,
          .batch = 140,
          .hidden = {16}};
}

struct finished_run {
  std::string hash;
  event_list events;
  rl::progress end;
};

finished_run run_on(std::size_t workers, const rl::environment& world,
                    const rl::ppo_options& options,
                    const std::function<void(rl::trainer&, const rl::progress&)>& steer = {},
                    const event_list& script = {}) {
  runtime rt({.workers = workers});
  rl::trainer teacher(rt, world, options);
  if (!script.empty()) teacher.replay(script);
  const rl::progress end = teacher.train([&](const rl::progress& now) {
    if (steer) steer(teacher, now);
  });
  return {teacher.policy().hash(), {teacher.events().begin(), teacher.events().end()}, end};
}

rl::environment cart_pole(step_hook hook = [](const step_context&) {}) {
  return hooked(rl::find_environment("CartPole-v1"), std::move(hook));
}

void check_replay(const finished_run& original, const rl::ppo_options& options) {
  const finished_run again = run_on(3, cart_pole(), options, {}, original.events);
  CHECK(again.hash == original.hash);
  CHECK(again.events == original.events);
  CHECK(again.end.env_steps == original.end.env_steps);
}

}  // namespace

TEST_CASE("a policy has the same bits on any workers, on fibers or threads, with churn or none") {
  rl::environment world = hooked(rl::find_environment(GENERATE("CartPole-v1", "Pendulum-v1")),
                                 [](const step_context&) {});
  rl::ppo_options options = small_run();
  options.churn = GENERATE(0.0, 0.4);
  const finished_run alone = run_on(1, world, options);
  CHECK((alone.end.joins > 0 && alone.end.leaves > 0) == (options.churn > 0));
  for (const std::size_t workers : {2U, 3U, 8U}) {
    world.blocks = workers == 3;
    const finished_run shared = run_on(workers, world, options);
    CHECK(shared.hash == alone.hash);
    CHECK(shared.events == alone.events);
    CHECK(shared.end.value_loss == alone.end.value_loss);
  }
  ++options.seed;
  CHECK(run_on(1, world, options).hash != alone.hash);
}

TEST_CASE("agents join and leave while training runs, and the log replays") {
  std::atomic<std::size_t> steps_of_joiner = 0;
  const auto world =
      cart_pole([&](const step_context& now) { steps_of_joiner += now.agent == 4 ? 1 : 0; });
  const auto run = run_on(2, world, small_run(), [](rl::trainer& teacher, const rl::progress& now) {
    if (now.updates == 2) {
      teacher.join();
      std::jthread([&] { teacher.join(spawn_on::thread); }).join();
      teacher.leave(teacher.join());
      teacher.leave(0);
      CHECK_THROWS_WITH(teacher.leave(6), "there is no agent 6; the last is 5");
    }
    if (now.updates == 3) CHECK(now.samples == std::size_t{4} * 2 * 40);
    if (now.updates == 4) teacher.leave(4), teacher.leave(0);
  });
  CHECK(event_list(run.events.begin() + 3, run.events.end()) ==
        event_list{{2, event_kind::left, 0},
                   {2, event_kind::joined, 3},
                   {2, event_kind::joined, 4},
                   {4, event_kind::left, 4}});
  CHECK(steps_of_joiner == 80);
  CHECK(run.end.joins == 2);
  CHECK(run.end.leaves == 2);
  check_replay(run, small_run());
}

TEST_CASE("an agent that throws is dropped and reported, and the rest go on") {
  const std::size_t fatal_step = GENERATE(std::size_t{1}, 95U);
  const auto world = cart_pole([&](const step_context& now) {
    if (now.agent == 1 && now.step == fatal_step) throw std::runtime_error("the simulator crashed");
  });
  const auto run = run_on(2, world, small_run());
  CHECK(run.events.back() ==
        rl::agent_event{fatal_step / 40, event_kind::failed, 1, 0, "the simulator crashed"});
  CHECK(run.end.agents == 2);
  CHECK(run.end.env_steps >= 2000);
  check_replay(run, small_run());

  const event_list calm(run.events.begin(), run.events.end() - 1);
  CHECK_THROWS_WITH(run_on(1, world, small_run(), {}, calm), says("did not in the logged run"));
  const auto hopeless =
      cart_pole([](const step_context&) { throw std::runtime_error("no licence"); });
  CHECK_THROWS_WITH(run_on(2, hopeless, small_run()),
                    "no agent is left in update 0; agent 2 failed: no licence");
}

TEST_CASE("an agent that is away takes over when the only one present fails") {
  rl::ppo_options options = small_run();
  options.agents = 2;
  options.churn = 1;
  const auto world = cart_pole([](const step_context& now) {
    if (now.agent == 1 && now.step == 50) throw std::runtime_error("the simulator crashed");
  });
  const auto run = run_on(2, world, options);
  CHECK(event_list(run.events.begin() + 2, run.events.end()) ==
        event_list{{1, event_kind::left, 0},
                   {1, event_kind::failed, 1, 0, "the simulator crashed"},
                   {2, event_kind::joined, 0}});
  CHECK(run.end.env_steps >= options.steps);
  check_replay(run, options);
}

// On a fiber the straggler goes first, so it is cut short only if it yields.
TEST_CASE("a quorum cuts a straggler short, counts what it collected, and replays") {
  rl::environment world = cart_pole([](const step_context& now) {
    if (now.agent == 0) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  });
  world.blocks = GENERATE(false, true);
  rl::ppo_options options = small_run();
  options.rollout = 300;
  options.quorum = 0.6;
  std::size_t samples = 0;
  const auto run =
      run_on(1, world, options, [&](auto&, const auto& now) { samples += now.samples; });

  std::size_t missing = 0;
  for (const rl::agent_event& event : run.events) {
    if (event.what != event_kind::cut_short) continue;
    CHECK(event.agent == 0);
    missing += (options.rollout - event.steps) * options.envs;
  }
  CHECK(missing > 0);
  CHECK(samples == run.end.updates * 3 * 2 * 300 - missing);
  CHECK(samples == run.end.env_steps);
  check_replay(run, options);
}

TEST_CASE("a stall names the agent that is stuck, and not those that wait for its worker") {
  std::atomic<bool> is_named = false;
  const auto note = [&](const stall& found) {
    if (found.missing == std::vector<std::size_t>{0} &&
        found.message.ends_with(": agent 0 had not returned from CartPole-v1")) {
      is_named = true;
    }
  };
  rl::environment world = cart_pole([&](const step_context& now) {
    if (now.agent == 0 && now.step == 50) eventually([&] { return is_named.load(); });
  });
  world.blocks = GENERATE(false, true);
  runtime rt({.workers = GENERATE(std::size_t{1}, 2U), .stall = {10ms, note}});
  rl::trainer(rt, world, small_run()).train();
  CHECK(is_named);
}

TEST_CASE("a rollout that outlasts the stall timeout is no stall while its steps return") {
  std::atomic<int> stalls = 0;
  rl::environment world = cart_pole([](const step_context&) { std::this_thread::sleep_for(5ms); });
  world.blocks = GENERATE(false, true);
  runtime rt({.workers = 1, .stall = {500ms, [&](const stall&) { ++stalls; }}});
  rl::trainer(rt, world, {.steps = 1, .agents = 1, .envs = 1, .rollout = 150, .hidden = {}})
      .train();
  CHECK(stalls == 0);
}

// Every step outlasts a turn, so taking turns alone would keep the slow agent level with the other.
TEST_CASE("a fiber whose steps are long sits out turns") {
  const auto world = cart_pole([](const step_context& now) {
    std::this_thread::sleep_for(std::chrono::microseconds(now.agent == 0 ? 100'000 : 50));
  });
  const auto run = run_on(
      1, world, {.steps = 1, .agents = 2, .envs = 1, .rollout = 12, .quorum = 0.5, .hidden = {}});
  CHECK(run.events.back().what == event_kind::cut_short);
  CHECK(run.events.back().agent == 0);
  CHECK(run.events.back().steps < 10);
}

TEST_CASE("empty rollouts and minibatches of one sample do no harm") {
  rl::ppo_options options{.steps = 12, .agents = 2, .envs = 1, .rollout = 1, .hidden = {4}};
  options.batch = GENERATE(std::size_t{1}, 256U);
  const auto world = toy_world({.observations = 1, .choices = 2}, [](const step_context& now) {
    now.state.rewards[0] = 1;
    now.state.endings[0] = rl::ending::terminated;
    now.state.is_live[0] = now.step % 3 == 0 ? 1 : 0;
  });
  const event_list script{{0, event_kind::joined, 0},
                          {0, event_kind::joined, 1},
                          {0, event_kind::cut_short, 1, 0},
                          {1, event_kind::left, 1}};
  std::map<std::size_t, int> updates_with;
  run_on(
      2, world, options,
      [&](rl::trainer& teacher, const rl::progress& now) {
        ++updates_with[now.samples];
        CHECK(std::isfinite(now.policy_loss + now.value_loss));
        CHECK(
            std::ranges::all_of(teacher.policy().actor, [](float x) { return std::abs(x) < 10; }));
      },
      script);
  CHECK(updates_with == std::map<std::size_t, int>{{0, 8}, {1, 4}});
}

// Scratch memory for the whole of this batch would be 64 GiB.
TEST_CASE("a batch larger than the samples takes memory only for them, and follows the joins") {
  const rl::ppo_options options{
      .steps = 40, .agents = 1, .envs = 1, .rollout = 8, .batch = 1 << 20, .hidden = {4096, 1}};
  const auto grow = [](rl::trainer& teacher, const rl::progress&) { teacher.join(); };
  const auto run = run_on(2, cart_pole(), options, grow);
  CHECK(run.end.samples == 24);
  check_replay(run, options);
}

TEST_CASE("a bad number ends the training clearly, and the last good policy is kept") {
  const auto [poison, message] = GENERATE(table<step_hook, std::string>(
      {{[](const step_context& now) { now.state.rewards[1] = NAN; },
        "CartPole-v1 gave NaN as a reward in instance 1 of agent 2, in update 2"},
       {[](const step_context& now) { now.state.observations[3] = INFINITY; },
        "gave an infinity as value 3 of an observation in instance 0"},
       {[](const step_context& now) { now.state.rewards.assign(2, 3e38F); }, "in update 2"}}));
  runtime rt({.workers = 2});
  rl::trainer teacher(rt, cart_pole([hook = poison](const step_context& now) {
                        if (now.agent == 2 && now.step > 90) hook(now);
                      }),
                      small_run());
  std::string last_good;
  CHECK_THROWS_WITH(teacher.train([&](const auto&) { last_good = teacher.policy().hash(); }),
                    says(message));
  CHECK(teacher.policy().hash() == last_good);
  CHECK_THROWS_WITH(teacher.train(), says("only once"));
  CHECK_NOTHROW(rl::evaluate(rt, cart_pole(), teacher.policy(), {.episodes = 3}));
}

TEST_CASE(
    "a stop request ends training after an update, and an exception from the listener at once") {
  runtime rt({.workers = 2});
  rl::environment world = cart_pole();
  world.blocks = GENERATE(false, true);
  std::stop_source stop;
  rl::trainer teacher(rt, world, small_run());
  const rl::progress end = teacher.train(
      [&](const auto& now) { now.updates == 3 && stop.request_stop(); }, stop.get_token());
  CHECK(end.updates == 3);
  check_replay({teacher.policy().hash(), {teacher.events().begin(), teacher.events().end()}, end},
               small_run());

  rl::trainer other(rt, world, small_run());
  CHECK_THROWS_AS(other.train([](const auto&) { throw std::range_error("mine"); }),
                  std::range_error);
}

TEST_CASE("wrong settings and impossible logs are refused by name") {
  runtime rt({.workers = 1});
  const auto refusal = [&](const rl::ppo_options& options, const event_list& script = {}) {
    return message_of([&] { rl::trainer(rt, cart_pole(), options).replay(script); });
  };
  CHECK(refusal({.agents = 0}) == "agents must be at least 1 and at most 10000, not 0");
  CHECK(refusal({.quorum = 0}) == "quorum must be above 0 and at most 1, not 0");
  CHECK_THAT(refusal({.gamma = NAN}), says("gamma"));
  CHECK_THAT(refusal({.hidden = {64, 0}}), says("hidden"));
  CHECK_THAT(refusal({.envs = 1 << 20, .rollout = 1 << 20}), says("lower agents, envs or rollout"));
  CHECK_THAT(
      refusal({.agents = 10'000, .rollout = 1, .hidden = std::vector<std::size_t>(16, 4096)}),
      says("lower hidden, agents or envs"));
  CHECK_THAT(refusal({}), says("no events"));
  CHECK_THAT(refusal({}, {{0, event_kind::left, 1}}), says("the agent is not there"));
  CHECK_THAT(refusal({}, {{1}, {0, event_kind::joined, 1}}), says("event 2, of agent 1"));
  CHECK_THAT(refusal({}, {{}, {}}), says("joined already"));
  CHECK_THAT(refusal({}, {{}, {0, event_kind::cut_short, 0, 128}}), says("only 128 steps"));
}

TEST_CASE("evaluation plays each instance's first episode, and averages over its entities") {
  // Instance i lasts i + 1 steps. Its first row holds one entity, and its second a new one each
  // step.
  const auto world =
      toy_world({.observations = 1, .choices = 2, .entities = 2}, [](const step_context& now) {
        for (std::size_t i = 0; i < now.state.has_ended.size(); ++i) {
          now.state.has_ended[i] = now.step % (i + 1) == 0 ? 1 : 0;
          now.state.endings[2 * i] =
              now.state.has_ended[i] != 0 ? rl::ending::truncated : rl::ending::none;
          now.state.endings[2 * i + 1] = rl::ending::terminated;
        }
        std::ranges::fill(now.state.rewards, 6.0F);
      });
  runtime rt({.workers = 3});
  const rl::trainer untrained(rt, world, small_run());
  const auto scored = rl::evaluate(rt, world, untrained.policy(), {.episodes = 13});
  CHECK(std::vector(scored.returns.begin() + 10, scored.returns.end()) ==
        std::vector<double>{6, 8, 9});
  CHECK_THROWS_WITH(rl::evaluate(rt, cart_pole(), untrained.policy()), says("differ from those"));

  rl::actor greedy(untrained.policy());
  const std::vector<float> seen(100, 1.0F);
  std::vector<std::uint8_t> allowed(200, 1);
  allowed[196] = allowed[199] = 0;
  CHECK(greedy.act(seen, allowed)[98] == 1);
  CHECK(greedy.act(seen, allowed)[99] == 0);
  allowed[198] = 0;
  CHECK_THROWS_WITH(greedy.act(seen, allowed), "row 99 allows no choice");
  CHECK_THROWS_WITH(greedy.act(std::vector<float>{NAN}), says("NaN"));
}

TEST_CASE("the batches of an environment that blocks are evaluated side by side") {
  std::atomic<int> waiting = 0;
  std::atomic<bool> have_met = true;
  rl::environment world = cart_pole([&](const step_context& now) {
    if (now.step > 1) return;
    ++waiting;
    if (!eventually([&] { return waiting == 3; })) have_met = false;
  });
  world.blocks = true;
  runtime rt({.workers = 1});
  const rl::trainer untrained(rt, world, small_run());
  CHECK(rl::evaluate(rt, world, untrained.policy(), {.episodes = 30}).returns ==
        rl::evaluate(rt, cart_pole(), untrained.policy(), {.episodes = 30}).returns);
  CHECK(have_met);
}

TEST_CASE("training stops at the target return, on any workers") {
  rl::ppo_options options = rl::tuned_options("CartPole-v1");
  options.target_return = 100;
  const auto run = run_on(1, cart_pole(), options);
  CHECK(run.end.has_reached_target);
  CHECK(run.end.env_steps < options.steps / 2);
  CHECK(run_on(3, cart_pole(), options).hash == run.hash);
}

TEST_CASE("the update before a failed trial is reported") {
  rl::ppo_options options = small_run();
  options.target_return = 100;
  const auto world = cart_pole([](const step_context& now) {
    if (now.agent == rl::environment::evaluator) throw std::range_error("no licence is left");
  });
  runtime rt({.workers = 2});
  rl::trainer teacher(rt, world, options);
  std::string reported;
  CHECK_THROWS_AS(teacher.train([&](const auto&) { reported = teacher.policy().hash(); }),
                  std::range_error);
  CHECK(reported == teacher.policy().hash());
}

#ifndef LOCKSTEP_TEST_SANITIZED
// Another instruction set rounds differently, which is as good as another seed.
TEST_CASE("the tuned settings solve each built-in task in at least two of three seeds") {
  const auto [name, churn, solved] =
      GENERATE(table<std::string, double, double>({{"CartPole-v1", 0, 475},
                                                   {"CartPole-v1", 0.1, 475},
                                                   {"Pendulum-v1", 0, -200},
                                                   {"Acrobot-v1", 0, -100},
                                                   {"MountainCarContinuous-v0", 0, 90}}));
  runtime rt({.workers = 2});
  const rl::environment world = rl::find_environment(name);
  rl::ppo_options options = rl::tuned_options(name);
  options.churn = churn;
  int successes = 0;
  for (options.seed = 1; options.seed <= 3 && successes < 2; ++options.seed) {
    rl::trainer teacher(rt, world, options);
    teacher.train();
    successes += rl::evaluate(rt, world, teacher.policy()).mean >= solved ? 1 : 0;
  }
  CAPTURE(name, churn);
  CHECK(successes == 2);
}
#endif

}  // namespace lockstep::test
