// Training by PPO.

#include <cstddef>
#include <functional>
#include <stop_token>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <lockstep/rl/trainer.hpp>
#include <lockstep/stop_scope.hpp>

#include "bindings.hpp"
#include "computation.hpp"
#include "environments.hpp"
#include "keywords.hpp"

namespace lockstep::python {
namespace {

rl::ppo_options ppo_options_of(const keyword_dict& settings, const rl::environment& world) {
  const char* const whole = "a whole number that is not negative";
  const char* const real = "a number";
  const char* const truth = "True or False";
  rl::ppo_options options = rl::tuned_options(world.name);
  keywords given(settings);
  given.read("seed", options.seed, whole);
  given.read("steps", options.steps, whole);
  given.read("target_return", options.target_return, real);
  given.read("agents", options.agents, whole);
  given.read("envs", options.envs, whole);
  given.read("rollout", options.rollout, whole);
  given.read("quorum", options.quorum, real);
  given.read("churn", options.churn, real);
  given.read("epochs", options.epochs, whole);
  given.read("batch", options.batch, whole);
  given.read("hidden", options.hidden, "a sequence of layers' widths");
  given.choose<learn::activation>(
      "activation", options.activation,
      {{"tanh", learn::activation::tanh}, {"relu", learn::activation::relu}});
  given.read("learning_rate", options.learning_rate, real);
  given.read("anneal", options.anneal, truth);
  given.read("gamma", options.gamma, real);
  given.read("gae_lambda", options.gae_lambda, real);
  given.read("clip", options.clip, real);
  given.read("value_weight", options.value_weight, real);
  given.read("entropy_weight", options.entropy_weight, real);
  given.read("max_gradient_norm", options.max_gradient_norm, real);
  given.read("normalise_observations", options.normalise_observations, truth);
  given.read("normalise_rewards", options.normalise_rewards, truth);
  given.read("initial_deviation", options.initial_deviation, real);
  given.read("noise_correlation", options.noise_correlation, real);
  given.finish();
  return options;
}

/// In the order of the fields of `lockstep.rl.Progress`.
nb::tuple fields_of(const rl::progress& now) {
  return nb::make_tuple(now.updates, now.env_steps, now.seconds, now.episodes, now.episode_return,
                        now.policy_loss, now.value_loss, now.entropy, now.kl_divergence,
                        now.learning_rate, now.has_reached_target);
}

rl::policy train_policy(const hosted_environment& world, const keyword_dict& settings,
                        nb::handle on_update, std::size_t workers) {
  const rl::ppo_options options = ppo_options_of(settings, world.world);
  const bool is_watched = !on_update.is_none();
  return compute(workers, [=](computation& job) {
    rl::trainer coach(job.rt(), world.within(job), options);
    std::stop_source enough;
    const std::stop_callback on_cancel(stop_scope::token(), [&] { enough.request_stop(); });
    const auto report = [&](const rl::progress& now) {
      if (!is_watched) return;
      job.in_python([&] {
        if (nb::bool_(on_update(fields_of(now), rl::policy(coach.policy())))) enough.request_stop();
      });
    };
    coach.train(report, enough.get_token());
    return coach.policy();
  });
}

}  // namespace

void bind_training(nb::module_& module) {
  using namespace nb::literals;
  module.def("train", &train_policy, "world"_a, "settings"_a, "on_update"_a.none(), "workers"_a);
}

}  // namespace lockstep::python
