#pragma once

#include <cstddef>
#include <cstring>
#include <limits>

#include <lockstep/rl/environment.hpp>

namespace lockstep::rl::detail {

/// Where each field lies among a sample's floats. They are together because learners read samples
/// in a random order, mostly from another core's cache.
struct sample_layout {
  explicit sample_layout(const spaces& task) noexcept
      : action(observation + task.observations),
        allowed(action + task.action_size()),
        size(allowed + (task.has_masks ? task.choices : 0)) {}

  /// Copies a sample's logits, with minus infinity for each choice that it forbids.
  void mask(const float* sample, const float* logits, float* out) const noexcept {
    for (std::size_t choice = 0; choice < size - allowed; ++choice) {
      out[choice] =
          sample[allowed + choice] != 0 ? logits[choice] : -std::numeric_limits<float>::infinity();
    }
  }

  static constexpr std::size_t advantage = 0;
  static constexpr std::size_t value_target = 1;
  static constexpr std::size_t log_probability = 2;  ///< When it was collected.
  static constexpr std::size_t observation = 3;      ///< Normalised as it was then.
  std::size_t action;                                ///< As drawn, before any clipping.
  std::size_t allowed;                               ///< One or zero for each choice.
  std::size_t size;
};

/// For an observation, which is often so short that a call to `memcpy` would take longer.
inline void copy_few(const float* from, std::size_t count, float* to) noexcept {
  if (count > 8) {
    std::memcpy(to, from, count * sizeof(float));
  } else if (count >= 4) {
    std::memcpy(to, from, 16);
    std::memcpy(to + count - 4, from + count - 4, 16);
  } else {
    to[0] = from[0];
    to[count / 2] = from[count / 2];
    to[count - 1] = from[count - 1];
  }
}

}  // namespace lockstep::rl::detail
