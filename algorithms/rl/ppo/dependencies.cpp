#include "ppo/dependencies.hpp"

#include <string>

namespace lockstep::rl::detail {

void name_dependencies(recovery& guard, const environment& world, const ppo_options& options) {
  // Of what the trainer's parts save.
  constexpr int layout_version = 1;
  guard.depends_on("the trainer's version", layout_version);
  guard.depends_on("environment", world.name);

  // A new option fails to compile here until it is named below.
  const auto& [seed, steps, target_return, agents, envs, rollout, quorum, churn, epochs, batch,
               hidden, activation, learning_rate, anneal, gamma, lambda, clip, value_weight,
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
  guard.depends_on("lambda", lambda);
  guard.depends_on("clip", clip);
  guard.depends_on("value_weight", value_weight);
  guard.depends_on("entropy_weight", entropy_weight);
  guard.depends_on("max_gradient_norm", max_gradient_norm);
  guard.depends_on("normalise_observations", normalise_observations);
  guard.depends_on("normalise_rewards", normalise_rewards);
  guard.depends_on("initial_deviation", initial_deviation);
  guard.depends_on("noise_correlation", noise_correlation);
}

}  // namespace lockstep::rl::detail
