#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace lockstep::rl {

/// What an entity sees and does. Actions are either discrete or continuous.
struct spaces {
  std::size_t observations = 0;
  std::size_t choices = 0;      ///< A discrete action is a number below this.
  std::vector<float> low = {};  ///< A continuous action has a value between each pair of bounds.
  std::vector<float> high = {};
  std::size_t entities = 1;  ///< The most that are live at once in one instance.
  bool has_masks = false;    ///< Whether some choices may be forbidden.

  bool is_discrete() const noexcept { return choices > 0; }
  std::size_t action_size() const noexcept { return is_discrete() ? 1 : low.size(); }

  static constexpr std::size_t max_observations = std::size_t{1} << 20;
  static constexpr std::size_t max_actions = std::size_t{1} << 16;  ///< Choices, or bounds.
  static constexpr std::size_t max_entities = std::size_t{1} << 16;

  friend bool operator==(const spaces&, const spaces&) = default;
};

/// Throws `error`, and says what is wrong with them. A bound may be infinite.
void check(const spaces& shape);

enum class ending : std::uint8_t {
  none,
  terminated,  ///< The task is over, and no more reward could follow.
  truncated,   ///< It was stopped, as by a time limit.
};

/// What a batch of instances reports. Each instance has `spaces::entities` consecutive rows, and an
/// entity keeps its row for life. A caller passes the same one each time and changes nothing in it,
/// so a batch writes only what changes.
struct batch_state {
  /// With every row live, every choice allowed, and zeros in the rest.
  batch_state(const spaces& shape, std::size_t instances);

  /// For each row that acted: what came of it.
  std::vector<float> rewards;
  std::vector<ending> endings;
  std::vector<float> last_observations;  ///< Only of a row that was truncated.

  /// For each row: who acts next. After an ending, that is a new entity or nobody.
  std::vector<std::uint8_t> is_live;
  std::vector<float> observations;
  std::vector<std::uint8_t> allowed;  ///< One for each choice, if there are masks.

  /// For each instance: whether its episode ended, in which case it has been reset.
  std::vector<std::uint8_t> has_ended;

  friend bool operator==(const batch_state&, const batch_state&) = default;
};

/// Several instances of an environment. One thread makes, uses and destroys it.
class environment_batch {
 public:
  virtual ~environment_batch() = default;

  /// All later randomness derives from `seed`.
  virtual void reset(std::uint64_t seed, batch_state& state) = 0;

  /// Takes `action_size()` values for each row: a choice, or values within the bounds.
  virtual void step(std::span<const float> actions, batch_state& state) = 0;

  /// All that decides what happens next, `state` included. Throws `error` unless the environment
  /// `can_save`.
  virtual std::vector<std::byte> save(const batch_state& state) const;

  /// In place of `reset`: goes on exactly as the batch that was saved would have, in this build.
  /// Throws `error` if that was of another kind or size; the batch then needs a `reset`.
  virtual void restore(std::span<const std::byte> saved, batch_state& state);
};

/// A kind of environment.
struct environment {
  std::string name;
  rl::spaces spaces;

  /// Called on several threads at once. `agent` is the owner's id, or `evaluator`.
  std::function<std::unique_ptr<environment_batch>(std::size_t instances, std::size_t agent)> make;

  /// Whether a step waits for something, so that each agent needs a thread of its own.
  bool blocks = false;

  /// Whether its batches have `save` and `restore`.
  bool can_save = false;

  static constexpr std::size_t evaluator = SIZE_MAX;
};

/// CartPole-v1, Pendulum-v1, Acrobot-v1 and MountainCarContinuous-v0.
std::vector<environment> built_in_environments();

/// A built-in one, or a shared object if the name has a slash or ends in ".so". Throws `error`.
environment find_environment(const std::string& name);

}  // namespace lockstep::rl
