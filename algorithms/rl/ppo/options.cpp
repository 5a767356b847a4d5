// The settings' limits, and their tuned values.

#include <cmath>
#include <limits>
#include <sstream>

#include <lockstep/error.hpp>
#include <lockstep/rl/ppo_options.hpp>

#include "ppo/roster.hpp"

namespace lockstep::rl {
namespace {

enum class open_end : std::uint8_t { neither, lower, upper };

template <class Number>
void require_within(const char* name, Number value, std::type_identity_t<Number> least,
                    std::type_identity_t<Number> most, open_end open = open_end::neither) {
  if ((open == open_end::lower ? value > least : value >= least) &&
      (open == open_end::upper ? value < most : value <= most)) {
    return;
  }
  std::ostringstream text;
  text << name << " must be " << (open == open_end::lower ? "above " : "at least ") << least
       << " and " << (open == open_end::upper ? "below " : "at most ") << most << ", not " << value;
  throw error(text.str());
}

}  // namespace

void check(const ppo_options& options) {
  require_within("steps", options.steps, 1, std::uint64_t{1} << 60);
  if (!std::isfinite(options.target_return.value_or(0)))
    throw error("target_return must be finite");
  require_within("agents", options.agents, 1, detail::roster::most_agents);
  require_within("envs", options.envs, 1, 1 << 20);
  require_within("rollout", options.rollout, 1, 1 << 20);
  require_within("quorum", options.quorum, 0, 1, open_end::lower);
  require_within("churn", options.churn, 0, 1);
  require_within("epochs", options.epochs, 1, 1000);
  require_within("batch", options.batch, 1, 1 << 20);
  if (options.hidden.size() > 16) throw error("hidden must have at most 16 layers");
  for (const std::size_t width : options.hidden) require_within("hidden", width, 1, 4096);
  require_within("learning_rate", options.learning_rate, 0, 1, open_end::lower);
  require_within("gamma", options.gamma, 0, 1);
  require_within("gae_lambda", options.gae_lambda, 0, 1);
  require_within("clip", options.clip, 0, 1000, open_end::lower);
  require_within("value_weight", options.value_weight, 0, 1000);
  require_within("entropy_weight", options.entropy_weight, 0, 1000);
  require_within("max_gradient_norm", options.max_gradient_norm, 0, 1e9);
  require_within("initial_deviation", options.initial_deviation, 1e-6, 1e6);
  require_within("noise_correlation", options.noise_correlation, 0, 1, open_end::upper);
}

ppo_options tuned_options(std::string_view environment) {
  ppo_options tuned{.hidden = {32, 32}, .learning_rate = 3e-3};
  if (environment == "CartPole-v1") {
    tuned.steps = 80'000;
    tuned.rollout = 32;
  } else if (environment == "Pendulum-v1") {
    tuned.steps = 200'000;
    tuned.activation = learn::activation::relu;
    tuned.learning_rate = 5e-3;
    tuned.gamma = 0.95;
  } else if (environment == "Acrobot-v1") {
    tuned.steps = 100'000;
    tuned.entropy_weight = 0.01;  // or it may settle before it has ever swung up
  } else if (environment == "MountainCarContinuous-v0") {
    tuned.steps = 60'000;
    tuned.noise_correlation = 0.9;  // independent pushes cancel out, and never reach the goal
  } else {
    return {};
  }
  return tuned;
}

}  // namespace lockstep::rl
