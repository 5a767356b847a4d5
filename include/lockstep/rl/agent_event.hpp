#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace lockstep::rl {

/// Something that happened to an agent. A run's events are all that timing decided about it.
struct agent_event {
  enum class kind : std::uint8_t {
    joined,     ///< Its first rollout is this update's. The first agents join at update 0.
    left,       ///< It has no rollout in this update.
    failed,     ///< It threw, and so left.
    cut_short,  ///< Its rollout had only `steps` steps.
    stopped,    ///< The run was asked to stop before this update. It is about no agent.
  };

  std::uint64_t update = 0;
  kind what = kind::joined;
  std::size_t agent = 0;
  std::size_t steps = 0;
  std::string reason = {};  ///< Of a failure.

  friend bool operator==(const agent_event&, const agent_event&) = default;
};

}  // namespace lockstep::rl
