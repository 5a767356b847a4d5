#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <lockstep/error.hpp>
#include <lockstep/rl/environment.hpp>

namespace lockstep::rl {
namespace {

void check_count(const char* what, std::size_t count, std::size_t most) {
  if (count >= 1 && count <= most) return;
  throw error("an environment needs from 1 to " + std::to_string(most) + " " + what + ", not " +
              std::to_string(count));
}

}  // namespace

void check(const spaces& shape) {
  const auto& [observations, choices, low, high, entities, has_masks] = shape;
  check_count("observations", observations, spaces::max_observations);
  check_count("entities", entities, spaces::max_entities);
  const bool has_bounds = !low.empty() || !high.empty();
  if (shape.is_discrete() == has_bounds) {
    throw error(std::string("an environment needs either choices or bounds for its actions, not ") +
                (has_bounds ? "both" : "neither"));
  }
  if (shape.is_discrete()) {
    check_count("choices", choices, spaces::max_actions);
    return;
  }

  if (has_masks) throw error("masks forbid choices, so continuous actions cannot have them");
  if (low.size() != high.size()) {
    throw error("the actions have " + std::to_string(low.size()) + " low bounds but " +
                std::to_string(high.size()) + " high ones");
  }
  check_count("values in an action", low.size(), spaces::max_actions);
  for (std::size_t i = 0; i < low.size(); ++i) {
    if (low[i] < high[i]) continue;
    throw error("the low bound of action value " + std::to_string(i) + ", " +
                std::to_string(low[i]) + ", is not below its high bound, " +
                std::to_string(high[i]));
  }
}

batch_state::batch_state(const spaces& shape, std::size_t instances)
    : rewards(instances * shape.entities),
      endings(rewards.size()),
      last_observations(rewards.size() * shape.observations),
      is_live(rewards.size(), 1),
      observations(last_observations.size()),
      allowed(shape.has_masks ? rewards.size() * shape.choices : 0, 1),
      has_ended(instances) {}

std::vector<std::byte> environment_batch::save(const batch_state& /*state*/) const {
  throw error("this environment has no save and restore");
}

void environment_batch::restore(std::span<const std::byte> /*saved*/, batch_state& /*state*/) {
  throw error("this environment has no save and restore");
}

}  // namespace lockstep::rl
