// PPO's clipped surrogate (Schulman et al., 2017) with an entropy bonus, and its gradient with
// respect to the actor's outputs.
#pragma once

#include <cstddef>
#include <span>

#include <lockstep/rl/environment.hpp>

#include "ppo/aligned_vector.hpp"
#include "ppo/sample_layout.hpp"

namespace lockstep::rl::detail {

/// What the whole minibatch decides for each of its shards.
struct minibatch_terms {
  float advantage_mean = 0;
  float advantage_scale = 1;
  float sample_weight = 1;  ///< One over its size.
};

/// Sums over samples.
struct loss_totals {
  double policy = 0;
  double value = 0;
  double entropy = 0;
  double kl_divergence = 0;
  double clipped = 0;
};

class actor_objective {
 public:
  actor_objective(const spaces& task, std::size_t most_rows, double clip, double entropy_weight);

  /// Both return the gradient, which lasts until the next call, and add to `totals`.
  std::span<const float> of_choices(std::span<const float* const> samples,
                                    std::span<const float> logits, const minibatch_terms& terms,
                                    loss_totals& totals);
  std::span<const float> of_gaussians(std::span<const float* const> samples,
                                      std::span<const float> means,
                                      std::span<const float> log_deviations,
                                      const minibatch_terms& terms,
                                      std::span<float> deviation_gradient, loss_totals& totals);

 private:
  void weigh(std::span<const float* const> samples, const minibatch_terms& terms,
             loss_totals& totals) noexcept;

  const spaces& task_;
  sample_layout layout_;
  float clip_;
  float entropy_weight_;

  /// For each sample: its log-probability, which `weigh` turns into the loss's slope in that.
  aligned_vector<float> slopes_;
  aligned_vector<float> gradient_;
  aligned_vector<float> probabilities_;
  aligned_vector<float> log_probabilities_;
};

}  // namespace lockstep::rl::detail
