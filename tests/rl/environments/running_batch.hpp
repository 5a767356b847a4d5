#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <lockstep/rl/environment.hpp>

#include "support/catch.hpp"

namespace lockstep::test {

/// A batch that has been reset, with its state.
struct running_batch {
  running_batch(const rl::environment& world, std::size_t instances, std::uint64_t seed = 1)
      : shape(world.spaces), batch(world.make(instances, 0)), state(shape, instances) {
    batch->reset(seed, state);
  }

  void step(const std::vector<float>& actions) { batch->step(actions, state); }

  /// With 0 or 1 for every action, by the row and the step alone.
  void wander() {
    std::vector<float> actions(state.rewards.size() * shape.action_size());
    for (std::size_t i = 0; i < actions.size(); ++i) {
      actions[i] = static_cast<float>((steps * steps / 7 + i) % 2);
    }
    step(actions);
    ++steps;
  }

  std::vector<float> observation(std::size_t row) const { return row_of(state.observations, row); }
  std::vector<float> last_observation(std::size_t row) const {
    return row_of(state.last_observations, row);
  }

  std::vector<float> row_of(std::span<const float> rows, std::size_t row) const {
    const std::span values = rows.subspan(row * shape.observations, shape.observations);
    return {values.begin(), values.end()};
  }

  rl::spaces shape;
  std::unique_ptr<rl::environment_batch> batch;
  rl::batch_state state;
  std::size_t steps = 0;
};

/// Saves after `before` steps, restores into another batch, and compares the next `after`.
inline void check_resumption(const rl::environment& world, std::size_t before, std::size_t after) {
  REQUIRE(world.can_save);
  running_batch first(world, 3, 7);
  while (first.steps < before) first.wander();

  running_batch second(world, 3, 8);
  second.batch->restore(first.batch->save(first.state), second.state);
  second.steps = first.steps;
  std::size_t episodes = 0;
  while (first.steps < before + after) {
    REQUIRE((first.state == second.state));
    first.wander();
    second.wander();
    episodes += first.state.has_ended[0];
  }
  CHECK(episodes >= 2);
}

}  // namespace lockstep::test
