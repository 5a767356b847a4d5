#pragma once

#include <cmath>
#include <cstddef>
#include <string>

#include <lockstep/error.hpp>
#include <lockstep/rl/environment.hpp>

namespace lockstep::rl::detail {

/// An environment gave a NaN or an infinity. Unlike its exceptions, that ends the training: the
/// other agents run the same code, and dropping those that meet it would bias the policy.
class bad_number : public error {
 public:
  using error::error;
};

[[noreturn, gnu::cold]] inline void refuse_number(float value, const std::string& role,
                                                  std::size_t row, const spaces& task) {
  throw bad_number("gave " + std::string(std::isnan(value) ? "NaN" : "an infinity") + " as " +
                   role + " in instance " + std::to_string(row / task.entities));
}

inline void check_reward(float reward, std::size_t row, const spaces& task) {
  if (!std::isfinite(reward)) refuse_number(reward, "a reward", row, task);
}

/// Copies one observation.
inline void copy_checked(const float* from, std::size_t count, float* to, std::size_t row,
                         const spaces& task) {
  for (std::size_t at = 0; at < count; ++at) {
    if (!std::isfinite(from[at])) {
      refuse_number(from[at], "value " + std::to_string(at) + " of an observation", row, task);
    }
    to[at] = from[at];
  }
}

}  // namespace lockstep::rl::detail
