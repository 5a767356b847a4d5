#include "ppo/trajectories.hpp"

namespace lockstep::rl::detail {

void estimate_advantages(std::span<const transition> transitions, std::span<const float> values,
                         std::span<const float> tail_values, const discounting& by,
                         std::span<float> advantages) noexcept {
  for (std::size_t at = transitions.size(); at-- > 0;) {
    const auto [reward, next, then] = transitions[at];
    float future = 0;
    if (then == transition::sequel::sample) future = values[next] + by.lambda * advantages[next];
    if (then == transition::sequel::tail) future = tail_values[next];
    advantages[at] = reward * by.reward_scale + by.gamma * future - values[at];
  }
}

}  // namespace lockstep::rl::detail
