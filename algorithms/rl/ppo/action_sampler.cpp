#include "ppo/action_sampler.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include <lockstep/learn/losses.hpp>

namespace lockstep::rl::detail {

action_sampler::action_sampler(const spaces& task, std::size_t rows, double noise_correlation,
                               const random_stream& random)
    : task_(task),
      layout_(task),
      random_(random),
      masked_(task.has_masks ? rows * task.choices : 0),
      probabilities_(rows * task.choices),
      log_probabilities_(rows * task.choices),
      kept_share_(static_cast<float>(noise_correlation)),
      fresh_share_(static_cast<float>(std::sqrt(1 - noise_correlation * noise_correlation))),
      deviations_(task.low.size()),
      noise_(rows * task.low.size()),
      has_noise_(rows) {}

void action_sampler::use(std::span<const float> log_deviations) {
  log_volume_ = 0;
  for (std::size_t axis = 0; axis < deviations_.size(); ++axis) {
    deviations_[axis] = std::exp(log_deviations[axis]);
    log_volume_ += log_deviations[axis];
  }
}

void action_sampler::save(state_writer& out) const {
  out.put(random_);
  out.put(noise_);
  out.put(has_noise_);
  out.put(spare_normal_.value_or(std::numeric_limits<float>::quiet_NaN()));
}

void action_sampler::load(state_reader& in) {
  in.get(random_);
  in.get(std::span(noise_));
  in.get(std::span(has_noise_));
  const auto spare = in.get<float>();
  spare_normal_ = std::isnan(spare) ? std::nullopt : std::optional(spare);
}

void action_sampler::draw(std::span<const float> outputs, std::span<const std::size_t> rows,
                          std::span<float> samples, std::span<float> actions) {
  if (task_.is_discrete()) return choose(outputs, rows, samples.data(), actions);
  const std::size_t axes = deviations_.size();
  for (std::size_t at = 0; at < rows.size(); ++at) {
    perturb(&outputs[at * axes], rows[at], &samples[at * layout_.size], &actions[rows[at] * axes]);
  }
}

void action_sampler::choose(std::span<const float> logits, std::span<const std::size_t> rows,
                            float* samples, std::span<float> actions) {
  const std::size_t choices = task_.choices;
  if (task_.has_masks) {
    for (std::size_t at = 0; at < rows.size(); ++at) {
      layout_.mask(&samples[at * layout_.size], &logits[at * choices], &masked_[at * choices]);
    }
    logits = std::span(masked_).first(logits.size());
  }
  learn::softmax(logits, choices, std::span(probabilities_).first(logits.size()),
                 std::span(log_probabilities_).first(logits.size()));

  for (std::size_t at = 0; at < rows.size(); ++at) {
    float* const sample = &samples[at * layout_.size];
    // Rounding, or a NaN, may leave some over. That goes to the last choice that is allowed.
    auto left = static_cast<float>(random_.uniform());
    std::size_t chosen = 0;
    for (std::size_t choice = 0; choice < choices; ++choice) {
      const float chance = probabilities_[at * choices + choice];
      const bool is_allowed = !task_.has_masks || sample[layout_.allowed + choice] != 0;
      chosen = is_allowed && chance != 0 && !(left < 0) ? choice : chosen;
      left -= chance;
    }
    actions[rows[at]] = sample[layout_.action] = static_cast<float>(chosen);
    sample[sample_layout::log_probability] = log_probabilities_[at * choices + chosen];
  }
}

// Correlated or not, each value of the noise is a standard normal, so the density is the same.
void action_sampler::perturb(const float* means, std::size_t row, float* sample, float* action) {
  const bool goes_on = std::exchange(has_noise_[row], 1) != 0;
  float squares = 0;
  for (std::size_t axis = 0; axis < deviations_.size(); ++axis) {
    float& noise = noise_[row * deviations_.size() + axis];
    noise = goes_on ? kept_share_ * noise + fresh_share_ * normal() : normal();
    squares += noise * noise;
    const float drawn = means[axis] + deviations_[axis] * noise;
    sample[layout_.action + axis] = drawn;
    action[axis] = std::min(task_.high[axis], std::max(task_.low[axis], drawn));  // never a NaN
  }
  sample[sample_layout::log_probability] = -squares / 2 - log_volume_;
}

// Box and Muller's method, which makes two at a time.
float action_sampler::normal() noexcept {
  if (const auto spare = std::exchange(spare_normal_, std::nullopt)) return *spare;
  const std::uint64_t bits = random_.bits();
  const float length = std::sqrt(-2 * std::log(static_cast<float>((bits >> 40) + 1) * 0x1p-24F));
  const float angle = static_cast<float>(bits & 0xFF'FFFF) * (0x1p-23F * std::numbers::pi_v<float>);
  spare_normal_ = length * std::sin(angle);
  return length * std::cos(angle);
}

}  // namespace lockstep::rl::detail
