#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace lockstep::rl::detail {

/// What came of one sample's action. Samples are in the order of time, and those of one entity are
/// linked, so a rollout may hold any number of entities' lives and parts of lives.
struct transition {
  enum class sequel : std::uint8_t {
    sample,   ///< The entity acted again, in sample `next`.
    tail,     ///< It was truncated, or the rollout ended. Tail `next` is where it had got to.
    nothing,  ///< It terminated.
  };

  float reward = 0;
  std::uint32_t next = 0;
  sequel then = sequel::nothing;
};

struct discounting {
  float gamma;
  float lambda;
  float reward_scale;
};

/// Generalised advantage estimation (Schulman et al., 2015). No estimate reaches past a tail or a
/// termination, but a tail's value stands in for the rewards that would have followed.
void estimate_advantages(std::span<const transition> transitions, std::span<const float> values,
                         std::span<const float> tail_values, const discounting& by,
                         std::span<float> advantages) noexcept;

}  // namespace lockstep::rl::detail
