#include <array>
#include <cmath>
#include <vector>

#include <lockstep/recovery.hpp>
#include <lockstep/rl/environment_of.hpp>
#include <lockstep/rl/trainer.hpp>
#include <lockstep/runtime.hpp>

#include "expect.hpp"

namespace user {
namespace {

namespace rl = lockstep::rl;

constexpr std::array<float, 1> view{1};
constexpr std::array<std::uint8_t, 2> either{1, 1};

/// Pays for the second of two choices.
struct lever {
  explicit lever(float pay) : pay_(pay) {}
  static void reset(std::uint64_t, rl::scene& out) {
    out.report({.observation = view, .allowed = either});
  }
  void step(const rl::action& act, rl::scene& out) const {
    out.report(rl::entity{.id = act.id,
                          .observation = view,
                          .reward = act.choice == 1 ? pay_ : 0,
                          .ending = rl::ending::terminated,
                          .allowed = either});
  }
  static std::vector<std::byte> save() { return {}; }
  static void restore(std::span<const std::byte>) {}

 private:
  float pay_;
};

struct crowd {
  static void reset(std::uint64_t, rl::scene& out) { out.report({.id = 7, .observation = view}); }
  static void step(std::span<const rl::action> acts, rl::scene& out) {
    out.report({.id = 7, .observation = view, .reward = acts[0].values[0]});
    out.end_episode(rl::ending::truncated);
  }
};

static_assert(rl::single_entity<lever> && rl::resumable<lever> && rl::multi_entity<crowd>);

void batches() {
  const rl::spaces shape{
      .observations = 1, .choices = 0, .low = {0}, .high = {1}, .entities = 2, .has_masks = false};
  rl::check(shape);
  expect(!shape.is_discrete() && shape.action_size() < rl::spaces::max_actions);
  static_assert(rl::spaces::max_observations > 1 && rl::spaces::max_entities > 1);
  const rl::environment world = rl::environment_of<crowd>({.name = "crowd", .spaces = shape});
  expect(world.name == "crowd" && world.spaces == shape && !world.blocks && !world.can_save);

  rl::batch_state state(shape, 1);
  const std::unique_ptr<rl::environment_batch> batch = world.make(1, rl::environment::evaluator);
  batch->reset(1, state);
  batch->step(std::array{0.5F, 0.F}, state);
  expect(state.rewards[0] == 0.5F && state.endings[0] != rl::ending::none &&
         state.has_ended[0] != 0);
  expect(state.last_observations[0] == state.observations[0] && state.is_live[1] == 0);
  expect(state.allowed.empty());

  const rl::environment pole = rl::find_environment(rl::built_in_environments().at(0).name);
  rl::batch_state before(pole.spaces, 1);
  rl::batch_state after = before;
  const auto first = pole.make(1, 0);
  first->reset(1, before);
  pole.make(1, 0)->restore(first->save(before), after);
  expect(before == after && rl::tuned_options(pole.name).steps > 0);
}

rl::ppo_options settings() {
  return {.seed = 1,
          .steps = 2048,
          .target_return = std::nullopt,
          .agents = 2,
          .envs = 4,
          .rollout = 16,
          .quorum = 1,
          .churn = 0,
          .epochs = 2,
          .batch = 64,
          .hidden = {4},
          .activation = lockstep::learn::activation::tanh,
          .learning_rate = 0.03,
          .anneal = false,
          .gamma = 0.9,
          .gae_lambda = 0.9,
          .clip = 0.2,
          .value_weight = 0.5,
          .entropy_weight = 0,
          .max_gradient_norm = 1,
          .normalise_observations = true,
          .normalise_rewards = true,
          .initial_deviation = 1,
          .noise_correlation = 0};
}

rl::policy training(lockstep::runtime& rt, const rl::environment& world) {
  rl::check(settings());
  rl::trainer first(rt, world, settings());
  const rl::progress end = first.train([&](const rl::progress& now) {
    if (now.updates == 1) expect(first.join(lockstep::spawn_on::fiber) == 2);
    if (now.updates == 2) first.leave(0);
  });
  expect(end.env_steps >= 2048 && end.seconds > 0 && end.agents == 2 && !end.has_reached_target);
  expect(end.joins == 1 && end.leaves == 1 && end.samples == end.episodes);
  expect(end.episode_return > 0 && end.learning_rate > 0 && end.clipped_share <= 1);
  expect(std::isfinite(end.policy_loss + end.value_loss + end.entropy + end.kl_divergence));

  using kind = rl::agent_event::kind;
  static_assert(differ(kind::joined, kind::failed, kind::cut_short, kind::stopped));
  const rl::agent_event leaving{
      .update = 2, .what = kind::left, .agent = 0, .steps = 0, .reason = ""};
  expect(first.events().back() == leaving);

  rl::trainer again(rt, world, settings());
  lockstep::recovery guard(rt, {.every_steps = 4, .retries = 1});
  again.replay({first.events().begin(), first.events().end()});
  again.train(guard, {}, std::stop_token());
  expect(again.policy().hash() == first.policy().hash());
  return first.policy();
}

}  // namespace

void use_rl() {
  batches();
  lockstep::runtime rt;
  const rl::description about{.name = "lever",
                              .spaces = {.observations = 1, .choices = 2, .has_masks = true},
                              .time_limit = 5,
                              .blocks = false};
  const rl::environment world = rl::environment_of<lever>(about, 2.F);
  training(rt, world).save("policy.safetensors");

  const rl::policy learnt = rl::policy::load("policy.safetensors");
  expect(learnt.environment == "lever" && learnt.spaces == world.spaces);
  expect(learnt.actor.size() == learnt.actor_shape.parameters() && learnt.log_deviations.empty());
  expect(learnt.critic.size() == learnt.critic_shape().parameters());
  expect(learnt.observations.count() > 0 && learnt.returns.count() > 0);
  expect(rl::actor(learnt).act(view, either)[0] == 1);
  const rl::evaluation played =
      rl::evaluate(rt, world, learnt, rl::evaluation_options{.episodes = 3, .seed = 1});
  expect(played.mean == 2 && played.returns.size() == 3);
}

}  // namespace user
