#include "ppo/objective.hpp"

#include <algorithm>
#include <cmath>

#include <lockstep/learn/losses.hpp>
#include <lockstep/range.hpp>

namespace lockstep::rl::detail {
namespace {

constexpr float entropy_of_standard_normal = 1.4189385F;  // ½ ln 2πe

// Keeps a ratio finite when a Gaussian has moved very far from a sample.
constexpr float most_log_ratio = 20;

}  // namespace

actor_objective::actor_objective(const spaces& task, std::size_t most_rows, double clip,
                                 double entropy_weight)
    : task_(task),
      layout_(task),
      clip_(static_cast<float>(clip)),
      entropy_weight_(static_cast<float>(entropy_weight)),
      slopes_(most_rows),
      gradient_(most_rows * (task.choices + task.low.size())),
      probabilities_(most_rows * task.choices),
      log_probabilities_(most_rows * task.choices) {}

void actor_objective::weigh(std::span<const float* const> samples, const minibatch_terms& terms,
                            loss_totals& totals) noexcept {
  float loss = 0;
  float divergence = 0;
  std::size_t clipped_count = 0;
  for (std::size_t at = 0; at < samples.size(); ++at) {
    const float* const sample = samples[at];
    const float advantage =
        (sample[sample_layout::advantage] - terms.advantage_mean) * terms.advantage_scale;
    const float log_ratio =
        std::min(slopes_[at] - sample[sample_layout::log_probability], most_log_ratio);
    const float ratio = std::exp(log_ratio);
    const float gain = advantage * ratio;
    const float clipped_gain = advantage * std::min(std::max(ratio, 1 - clip_), 1 + clip_);
    const bool is_clipped = clipped_gain < gain;

    slopes_[at] = is_clipped ? 0 : -gain * terms.sample_weight;
    loss -= std::min(gain, clipped_gain);
    divergence += ratio - 1 - log_ratio;
    clipped_count += is_clipped ? 1 : 0;
  }
  totals.policy += loss;
  totals.kl_divergence += divergence;
  totals.clipped += static_cast<double>(clipped_count);
}

std::span<const float> actor_objective::of_choices(std::span<const float* const> samples,
                                                   std::span<const float> logits,
                                                   const minibatch_terms& terms,
                                                   loss_totals& totals) {
  const std::size_t choices = task_.choices;
  const auto gradient = std::span(gradient_).first(logits.size());
  if (task_.has_masks) {
    for (std::size_t at = 0; at < samples.size(); ++at) {
      layout_.mask(samples[at], &logits[at * choices], &gradient[at * choices]);
    }
    logits = gradient;
  }
  learn::softmax(logits, choices, std::span(probabilities_).first(logits.size()),
                 std::span(log_probabilities_).first(logits.size()));
  const auto chosen_in = [&](std::size_t at) {
    return at * choices + static_cast<std::uint32_t>(samples[at][layout_.action]);
  };
  for (std::size_t at = 0; at < samples.size(); ++at)
    slopes_[at] = log_probabilities_[chosen_in(at)];
  weigh(samples, terms, totals);

  const float bonus = entropy_weight_ * terms.sample_weight;
  float entropies = 0;
  for (std::size_t at = 0; at < samples.size(); ++at) {
    const range own(at * choices, (at + 1) * choices);
    const auto log_of = [&](std::size_t i) {
      return probabilities_[i] > 0 ? log_probabilities_[i] : 0;
    };
    float entropy = 0;
    for (const std::size_t i : own) entropy -= probabilities_[i] * log_of(i);
    for (const std::size_t i : own) {
      gradient[i] = probabilities_[i] * (bonus * (log_of(i) + entropy) - slopes_[at]);
    }
    gradient[chosen_in(at)] += slopes_[at];
    entropies += entropy;
  }
  totals.entropy += entropies;
  return gradient;
}

// Log-probabilities leave out the constant, here as when they are collected.
std::span<const float> actor_objective::of_gaussians(std::span<const float* const> samples,
                                                     std::span<const float> means,
                                                     std::span<const float> log_deviations,
                                                     const minibatch_terms& terms,
                                                     std::span<float> deviation_gradient,
                                                     loss_totals& totals) {
  const std::size_t axes = log_deviations.size();
  const auto rows = static_cast<float>(samples.size());
  std::fill_n(slopes_.begin(), samples.size(), 0.0F);
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const float precision = std::exp(-log_deviations[axis]);
    for (std::size_t at = 0; at < samples.size(); ++at) {
      const float score =
          (samples[at][layout_.action + axis] - means[at * axes + axis]) * precision;
      gradient_[at * axes + axis] = score;
      slopes_[at] -= score * score / 2 + log_deviations[axis];
    }
    totals.entropy += rows * (log_deviations[axis] + entropy_of_standard_normal);
  }
  weigh(samples, terms, totals);

  for (std::size_t axis = 0; axis < axes; ++axis) {
    const float precision = std::exp(-log_deviations[axis]);
    float slope = -entropy_weight_ * terms.sample_weight * rows;
    for (std::size_t at = 0; at < samples.size(); ++at) {
      const float score = gradient_[at * axes + axis];
      slope += slopes_[at] * (score * score - 1);
      gradient_[at * axes + axis] = slopes_[at] * score * precision;
    }
    deviation_gradient[axis] = slope;
  }
  return std::span(gradient_).first(means.size());
}

}  // namespace lockstep::rl::detail
