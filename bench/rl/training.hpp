#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <lockstep/rl/trainer.hpp>

namespace lockstep::bench {

struct training_run {
  double seconds = 0;  ///< To make the trainer and to train.
  rl::progress progress;
  double score = 0;  ///< The greedy policy's mean return over fresh episodes.
  std::string hash;

  double seconds_per_step() const { return seconds / static_cast<double>(progress.env_steps); }
};

/// On a runtime of its own, whose workers are gone before the next contender starts.
training_run train(const std::string& environment, const rl::ppo_options& options,
                   std::size_t workers, std::size_t episodes = 100);

/// The settings of RLtools' PPO example for Pendulum.
rl::ppo_options rltools_settings();

/// What the rounds gave beside their times.
class score_card {
 public:
  void add(const std::string& row, double score, std::optional<double> aim = std::nullopt);
  void note(std::string line);
  void print() const;

 private:
  struct series {
    std::string name;
    std::optional<double> aim;
    std::vector<double> scores;
  };

  std::vector<series> rows_;
  std::vector<std::string> notes_;
};

}  // namespace lockstep::bench
