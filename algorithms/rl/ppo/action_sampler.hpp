#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include <lockstep/rl/environment.hpp>
#include <lockstep/state_stream.hpp>

#include "ppo/aligned_vector.hpp"
#include "ppo/sample_layout.hpp"
#include "random_stream.hpp"

namespace lockstep::rl::detail {

/// Draws the actions of one agent's entities from what the actor gives.
class action_sampler {
 public:
  action_sampler(const spaces& task, std::size_t rows, double noise_correlation,
                 const random_stream& random);

  /// At the start of each rollout.
  void use(std::span<const float> log_deviations);

  /// `outputs` and `samples` have an entry for each of `rows`. Completes each sample with its
  /// action and log-probability, and writes the row's action for the environment.
  void draw(std::span<const float> outputs, std::span<const std::size_t> rows,
            std::span<float> samples, std::span<float> actions);

  /// The row's next entity starts with fresh noise.
  void forget(std::size_t row) noexcept { has_noise_[row] = 0; }

  /// Between rollouts.
  void save(state_writer& out) const;
  void load(state_reader& in);

 private:
  void choose(std::span<const float> logits, std::span<const std::size_t> rows, float* samples,
              std::span<float> actions);
  void perturb(const float* means, std::size_t row, float* sample, float* action);
  float normal() noexcept;

  const spaces& task_;
  sample_layout layout_;
  random_stream random_;

  aligned_vector<float> masked_;
  aligned_vector<float> probabilities_;
  aligned_vector<float> log_probabilities_;

  float kept_share_;
  float fresh_share_;
  float log_volume_ = 0;
  aligned_vector<float> deviations_;
  aligned_vector<float> noise_;
  aligned_vector<std::uint8_t> has_noise_;
  std::optional<float> spare_normal_;
};

}  // namespace lockstep::rl::detail
