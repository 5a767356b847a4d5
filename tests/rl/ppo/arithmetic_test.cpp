#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "ppo/collector.hpp"
#include "ppo/objective.hpp"
#include "support/catch.hpp"
#include "toy_world.hpp"

namespace lockstep::test {
namespace {

using rl::detail::sample_layout;

/// The loss of a minibatch as the paper has it, in double precision.
struct plain_loss {
  const rl::spaces& task;
  std::vector<const float*> samples;
  static constexpr double clip = 0.2;
  static constexpr double entropy_weight = 0.3;
  static constexpr rl::detail::minibatch_terms terms{0.25F, 1.5F, 1.0F / 40};

  // The actor's outputs come first, and then the log deviations.
  double operator()(const std::vector<double>& outputs) const {
    const sample_layout layout(task);
    const std::size_t width = task.choices + task.low.size();
    double loss = 0;
    for (std::size_t at = 0; at < samples.size(); ++at) {
      const float* sample = samples[at];
      const double* own = &outputs[at * width];
      double log_probability = 0;
      double entropy = 0;
      double total = 0;
      for (std::size_t k = 0; k < task.choices; ++k)
        total += sample[layout.allowed + k] * std::exp(own[k]);
      for (std::size_t k = 0; k < task.choices; ++k) {
        const double log_chance = own[k] - std::log(total);
        entropy -= sample[layout.allowed + k] * std::exp(log_chance) * log_chance;
        if (sample[layout.action] == static_cast<float>(k)) log_probability = log_chance;
      }
      for (std::size_t k = 0; k < task.low.size(); ++k) {
        const double log_deviation = outputs[samples.size() * width + k];
        const double score = (sample[layout.action + k] - own[k]) / std::exp(log_deviation);
        log_probability -= score * score / 2 + log_deviation;
        entropy += log_deviation;
      }
      const double ratio = std::exp(log_probability - sample[sample_layout::log_probability]);
      const double advantage =
          (sample[sample_layout::advantage] - terms.advantage_mean) * terms.advantage_scale;
      loss -= std::min(ratio * advantage, std::clamp(ratio, 1 - clip, 1 + clip) * advantage) +
              entropy_weight * entropy;
    }
    return loss * terms.sample_weight;
  }
};

struct one_rollout {
  one_rollout(rl::environment chosen, rl::ppo_options settings)
      : world(std::move(chosen)), options(std::move(settings)) {}

  const rl::detail::experience& collect() {
    work.begin();
    for (std::size_t step = 0; step < options.rollout; ++step) work.step();
    return work.finish();
  }

  rl::environment world;
  rl::ppo_options options;
  rl::detail::actor_critic model{world.spaces, options};
  rl::detail::collector work{world, options, model, 0, 0};
  sample_layout layout{world.spaces};
};

}  // namespace

TEST_CASE("the objective's gradient matches finite differences") {
  const rl::spaces task = GENERATE(rl::spaces{.observations = 1, .choices = 4, .has_masks = true},
                                   rl::spaces{.observations = 1, .low = {0, 0}, .high = {1, 1}});
  const sample_layout layout(task);
  std::minstd_rand random(3);
  const auto draw = [&] { return static_cast<float>(random()) * 0x1p-30F - 1; };
  constexpr std::size_t rows = 40;
  std::vector<float> records(rows * layout.size);
  std::vector<float> outputs(rows * (task.choices + task.low.size()) + task.low.size());
  std::ranges::generate(records, draw);
  std::ranges::generate(outputs, [&] { return draw() / 2; });
  plain_loss loss{task, {}};
  for (std::size_t at = 0; at < rows; ++at) {
    float* const sample = &records[at * layout.size];
    for (std::size_t k = 0; k < task.choices; ++k)
      sample[layout.allowed + k] = k == (at + 1) % 4 ? 0 : 1;
    if (task.is_discrete()) sample[layout.action] = static_cast<float>(at % 4);
    sample[sample_layout::log_probability] = draw() / 3 - 1;
    loss.samples.push_back(sample);
  }

  rl::detail::actor_objective objective(task, rows, plain_loss::clip, plain_loss::entropy_weight);
  rl::detail::loss_totals totals;
  std::vector<float> of_deviations(task.low.size());
  const auto of_outputs =
      task.is_discrete() ? objective.of_choices(loss.samples, outputs, plain_loss::terms, totals)
                         : objective.of_gaussians(loss.samples, std::span(outputs).first(2 * rows),
                                                  std::span(outputs).last(2), plain_loss::terms,
                                                  of_deviations, totals);
  CHECK(totals.clipped > 3);
  CHECK(totals.clipped < rows - 3);
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    std::vector<double> up(outputs.begin(), outputs.end());
    std::vector<double> down = up;
    up[at] += 1e-6;
    down[at] -= 1e-6;
    CHECK((at < of_outputs.size() ? of_outputs[at] : of_deviations[at - of_outputs.size()]) ==
          Approx((loss(up) - loss(down)) / 2e-6).margin(1e-6));
  }
}

// The critic is made to give an observation back, and γ and λ are both a half.
TEST_CASE("a truncation bootstraps from the true last observation, and a termination does not") {
  const auto script = [](const step_context& now) {
    rl::batch_state& state = now.state;
    state.rewards = {1, 10};
    state.observations = {static_cast<float>(4 * now.step), 64};
    state.last_observations = {100, 100};
    state.endings[0] = now.step == 2   ? rl::ending::truncated
                       : now.step == 3 ? rl::ending::terminated
                                       : rl::ending::none;
    // The second entity acts in the first step and leaves. Another comes for the last.
    state.endings[1] = now.step == 1 ? rl::ending::terminated : rl::ending::none;
    state.is_live[1] = now.step >= 3 ? 1 : 0;
  };
  one_rollout run(toy_world({.observations = 1, .choices = 2, .entities = 2}, script),
                  {.envs = 1,
                   .rollout = 4,
                   .hidden = {},
                   .gamma = 0.5,
                   .gae_lambda = 0.5,
                   .normalise_rewards = false});
  run.model.parameters[run.model.critic_part.start()] = 1;
  const auto& result = run.collect();

  const float second = 1 + 0.5F * 100 - 4;
  const std::vector<float> values{0, 0, 4, 8, 12, 64};
  const std::vector<float> advantages{
      1 + 0.5F * 4 + second / 4, 10, second, 1 - 8, 1 + 0.5F * 16 - 12, 10 + 0.5F * 64 - 64};
  REQUIRE(result.samples.size() == values.size() * run.layout.size);
  for (std::size_t at = 0; at < values.size(); ++at) {
    const float* const sample = &result.samples[at * run.layout.size];
    CHECK(sample[sample_layout::advantage] == advantages[at]);
    CHECK(sample[sample_layout::value_target] == advantages[at] + values[at]);
  }
  CHECK(result.episodes == 3);
  CHECK(result.total_return == 13);
}

TEST_CASE("a sample keeps its unclipped action, and the noise has the asked correlation") {
  float widest = 0;
  const double correlation = GENERATE(0.0, 0.8);
  one_rollout run(toy_world({.observations = 1, .low = {-1}, .high = {1}},
                            [&](const step_context& now) {
                              widest = std::max(widest, std::abs(now.actions[0]));
                            }),
                  {.envs = 1,
                   .rollout = 20'000,
                   .hidden = {},
                   .initial_deviation = 2,
                   .noise_correlation = correlation});
  const auto samples = run.collect().samples;
  double squares = 0;
  double products = 0;
  double worst = 0;
  float previous = 0;
  for (std::size_t start = 0; start < samples.size(); start += run.layout.size) {
    const float action = samples[start + run.layout.action];
    squares += action * action;
    products += action * std::exchange(previous, action);
    worst = std::max(worst, std::abs(samples[start + sample_layout::log_probability] +
                                     action * action / 8 + std::log(2.0)));
  }
  CHECK(widest == 1);
  CHECK(squares / 20'000 == Approx(4).epsilon(0.08));
  CHECK(products / squares == Approx(correlation).margin(0.03));
  CHECK(worst < 1e-5);
}

TEST_CASE("choices follow their probabilities, and a forbidden one is never made") {
  std::vector<int> counts(4);
  const auto count = [&](const step_context& now) {
    if (now.step > 1) ++counts[static_cast<std::size_t>(now.actions[0])];
    now.state.allowed = {0, 1, 1, 0};
  };
  one_rollout run(toy_world({.observations = 1, .choices = 4, .has_masks = true}, count),
                  {.envs = 1, .rollout = 8001, .hidden = {}});
  run.model.parameters[4 + 2] = std::log(3.0F);  // the third bias
  run.collect();
  CHECK(counts[0] + counts[3] == 0);
  CHECK(counts[2] == Approx(6000).margin(150));
}

}  // namespace lockstep::test
