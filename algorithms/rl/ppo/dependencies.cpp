#include "ppo/dependencies.hpp"

#include <string>
#include <tuple>

namespace lockstep::rl::detail {

void name_dependencies(recovery& guard, const environment& world, const ppo_options& options) {
  // Of what the trainer's parts save.
  constexpr int layout_version = 1;
  guard.depends_on("the trainer's version", layout_version);
  guard.depends_on("environment", world.name);

  // A new option fails to compile here until it is named below.
  const auto& [seed, steps, target_return, agents, envs, rollout, quorum, churn, epochs, batch,
               hidden, activation, learning_rate, anneal, gamma, gae_lambda, clip, value_weight,
               entropy_weight, max_gradient_norm, normalise_observations, normalise_rewards,
               initial_deviation, noise_correlation] = options;
  std::string widths;
  for (const std::size_t each : hidden)
    widths += (widths.empty() ? "" : ",") + std::to_string(each);

  guard.depends_on("seed", seed);
  guard.depends_on("steps", steps);
  if (target_return) guard.depends_on("target_return", *target_return);
  guard.depends_on("agents", agents);
  guard.depends_on("envs", envs);
  guard.depends_on("rollout", rollout);
  guard.depends_on("quorum", quorum);
  guard.depends_on("churn", churn);
  guard.depends_on("epochs", epochs);
  guard.depends_on("batch", batch);
  guard.depends_on("hidden", widths);
  guard.depends_on("activation", activation == learn::activation::relu ? "relu" : "tanh");
  guard.depends_on("learning_rate", learning_rate);
  guard.depends_on("anneal", anneal);
  guard.depends_on("gamma", gamma);
  guard.depends_on("gae_lambda", gae_lambda);
  guard.depends_on("clip", clip);
  guard.depends_on("value_weight", value_weight);
  guard.depends_on("entropy_weight", entropy_weight);
  guard.depends_on("max_gradient_norm", max_gradient_norm);
  guard.depends_on("normalise_observations", normalise_observations);
  guard.depends_on("normalise_rewards", normalise_rewards);
  guard.depends_on("initial_deviation", initial_deviation);
  guard.depends_on("noise_correlation", noise_correlation);
}

void keep_progress(recovery& guard, progress& now) {
  // Field by field, since the struct has padding and may grow.
  const auto for_each_field = [&now](const auto& visit) {
    std::apply(
        [&](auto&... field) { (visit(field), ...); },
        std::tie(now.updates, now.env_steps, now.seconds, now.agents, now.joins, now.leaves,
                 now.samples, now.episodes, now.policy_loss, now.value_loss, now.entropy,
                 now.kl_divergence, now.clipped_share, now.learning_rate, now.has_reached_target));
  };
  const auto save = [&now, for_each_field](state_writer& out) {
    for_each_field([&](const auto& field) { out.put(field); });
    out.put(now.episode_return.value_or(0));
  };
  const auto load = [&now, for_each_field](state_reader& in) {
    for_each_field([&](auto& field) { in.get(field); });
    now.episode_return = in.get<double>();
    if (now.episodes == 0) now.episode_return.reset();
  };
  guard.keep("progress", save, load);
}

}  // namespace lockstep::rl::detail
