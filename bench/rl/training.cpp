#include "training.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "harness/race.hpp"

namespace lockstep::bench {

training_run train(const std::string& environment, const rl::ppo_options& options,
                   std::size_t workers, std::size_t episodes) {
  runtime rt({.workers = workers});
  const rl::environment world = rl::find_environment(environment);
  std::unique_ptr<rl::trainer> trainer;
  training_run run;
  run.seconds = seconds_for([&] {
    trainer = std::make_unique<rl::trainer>(rt, world, options);
    run.progress = trainer->train();
  });

  const rl::policy& learnt = trainer->policy();
  run.score = rl::evaluate(rt, world, learnt, {.episodes = episodes, .seed = options.seed}).mean;
  run.hash = learnt.hash();
  return run;
}

rl::ppo_options rltools_settings() {
  return {.steps = 307'200,
          .agents = 2,
          .envs = 2,
          .rollout = 1024,
          .epochs = 2,
          .batch = 256,
          .hidden = {64, 64},
          .activation = learn::activation::relu,
          .learning_rate = 1e-3,
          .anneal = false,
          .gamma = 0.9,
          .gae_lambda = 0.95,
          .clip = 0.2,
          .entropy_weight = 0,
          .max_gradient_norm = 0,
          .normalise_observations = true,
          .normalise_rewards = false,
          // Its deviation is 2, of an action that it doubles to make the torque.
          .initial_deviation = 4};
}

void score_card::add(const std::string& row, double score, std::optional<double> aim) {
  auto found = std::ranges::find(rows_, row, &series::name);
  if (found == rows_.end()) found = rows_.insert(found, {row, aim, {}});
  found->scores.push_back(score);
}

void score_card::note(std::string line) { notes_.push_back(std::move(line)); }

void score_card::print() const {
  if (!rows_.empty()) fmt::print("\nBy seed:\n");
  for (const series& row : rows_) {
    std::vector<double> sorted = row.scores;
    std::ranges::sort(sorted);
    const std::size_t count = sorted.size();
    fmt::print("  {}\n    {:.1f}\n    median {:.1f}", row.name, fmt::join(row.scores, "  "),
               (sorted[(count - 1) / 2] + sorted[count / 2]) / 2);
    if (row.aim) {
      const auto reached = sorted.end() - std::ranges::lower_bound(sorted, *row.aim);
      const bool is_met = 10 * static_cast<std::size_t>(reached) >= 9 * count;
      fmt::print("; {} of {} reach {}: {}", reached, count, *row.aim, is_met ? "met" : "MISSED");
    }
    fmt::print("\n");
  }
  if (!notes_.empty()) fmt::print("\n{}\n", fmt::join(notes_, "\n"));
}

}  // namespace lockstep::bench
