#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <lockstep/learn/mlp.hpp>

namespace lockstep::rl {

/// With the environment and the agents' events, these decide every bit of a policy.
struct ppo_options {
  std::uint64_t seed = 0;

  /// Training ends with the update that reaches so many environment steps, or earlier once the
  /// greedy policy's mean over 100 episodes reaches `target_return` by two standard errors.
  std::uint64_t steps = 500'000;
  std::optional<double> target_return = std::nullopt;

  std::size_t agents = 4;
  std::size_t envs = 4;       ///< Instances that each agent owns.
  std::size_t rollout = 128;  ///< Steps of each instance in an update.

  /// Once this share of the agents have their whole rollouts, the rest stop where they are.
  double quorum = 1;
  /// The chance, at each update, that each of the first `agents` leaves or joins again.
  double churn = 0;

  std::size_t epochs = 4;
  std::size_t batch = 256;  ///< Samples in a minibatch, as nearly as they divide.
  std::vector<std::size_t> hidden = {64, 64};
  learn::activation activation = learn::activation::tanh;

  double learning_rate = 1e-3;
  bool anneal = true;  ///< Whether the rate falls to zero over `steps`.
  double gamma = 0.99;
  double gae_lambda = 0.95;
  double clip = 0.2;
  double value_weight = 0.5;
  double entropy_weight = 0;
  double max_gradient_norm = 0.5;  ///< Zero for no limit.
  bool normalise_observations = true;
  bool normalise_rewards = true;

  /// For continuous actions: the first standard deviation, and the correlation of the noise from
  /// one step to the next, which makes exploration persistent.
  double initial_deviation = 1;
  double noise_correlation = 0;
};

/// Throws `error`, and names the setting that is out of range.
void check(const ppo_options& options);

/// Tuned for a built-in environment, and the defaults above for any other name.
ppo_options tuned_options(std::string_view environment);

}  // namespace lockstep::rl
