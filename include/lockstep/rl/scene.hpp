// What passes between Lockstep and one instance of a user's environment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include <lockstep/rl/environment.hpp>

namespace lockstep::rl {

struct description {
  std::string name;
  rl::spaces spaces;
  std::size_t time_limit = 0;  ///< Steps after which an episode is truncated. Zero for none.
  bool blocks = false;         ///< As `environment::blocks`.
};

/// What one entity does in a step.
struct action {
  std::uint64_t id = 0;
  std::size_t choice = 0;              ///< If actions are discrete.
  std::span<const float> values = {};  ///< If they are continuous. They last for the step.
};

/// How one entity stands after a reset or a step.
struct entity {
  std::uint64_t id = 0;  ///< Any number that no other live entity of this instance has.
  std::span<const float> observation = {};  ///< One that terminates may leave it out.
  float reward = 0;                         ///< For its action, so a newcomer's is ignored.
  rl::ending ending = ending::none;
  std::span<const std::uint8_t> allowed = {};  ///< Zero forbids a choice. Empty allows them all.
};

/// Takes an instance's reports during `reset` or `step`. A broken rule is an `error` that names the
/// instance, the step and the entity.
class scene {
 public:
  /// Once for each entity that acted and once for each newcomer, in any order. It is copied.
  virtual void report(const entity& one) = 0;

  /// Ends the episode with this step. It is the ending of every entity that reports none, and
  /// newcomers are dropped.
  virtual void end_episode(ending how) = 0;

 protected:
  ~scene() = default;
};

}  // namespace lockstep::rl
