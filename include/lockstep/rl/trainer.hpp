#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include <lockstep/rl/agent_event.hpp>
#include <lockstep/rl/environment.hpp>
#include <lockstep/rl/policy.hpp>
#include <lockstep/rl/ppo_options.hpp>
#include <lockstep/runtime.hpp>
#include <lockstep/spawn.hpp>

namespace lockstep {
class recovery;
}

namespace lockstep::rl {

/// How training stands after an update.
struct progress {
  std::uint64_t updates = 0;
  std::uint64_t env_steps = 0;
  double seconds = 0;
  std::size_t agents = 0;
  std::size_t joins = 0;   ///< After the start.
  std::size_t leaves = 0;  ///< Failures included.

  /// Of this update alone. An episode is one entity's life.
  std::size_t samples = 0;
  std::size_t episodes = 0;
  std::optional<double> episode_return;
  double policy_loss = 0;
  double value_loss = 0;
  double entropy = 0;
  double kl_divergence = 0;
  double clipped_share = 0;
  double learning_rate = 0;

  /// Whether the greedy policy has scored `target_return`.
  bool has_reached_target = false;
};

/// Proximal policy optimisation, by agents that may come and go.
class trainer {
 public:
  /// Throws `error` for a wrong setting.
  trainer(runtime& rt, environment world, const ppo_options& options);
  ~trainer();

  /// Makes `train` repeat these events of an earlier run, in place of the quorum, the churn, `join`
  /// and `leave`. Throws `error` if they could not have happened.
  void replay(std::vector<agent_event> events);

  /// Trains, once, to the end that the options set or until the update in which `stop` is
  /// requested. `on_update` runs on the calling thread, while the agents wait.
  ///
  /// Throws `error` if an environment gives a NaN or an infinity, if the gradient does, or if no
  /// agent is left; `policy` is then that of the last whole update.
  progress train(const std::function<void(const progress&)>& on_update = {},
                 const std::stop_token& stop = {});

  /// The same with checkpoints and rollback, for which an update is a step. It registers the
  /// trainer's state and settings, starts `guard`, and finishes it. `on_update` comes before the
  /// cut, so it may keep state there too, and is called again for an update that is done again. A
  /// stop takes a checkpoint. Throws `error` if `guard` would copy an environment that cannot save.
  ///
  /// If `guard` is `across` several processes, they share the agents and the gradients. Each has a
  /// trainer with the same environment and options, hears of every update and gets the same policy.
  progress train(recovery& guard, const std::function<void(const progress&)>& on_update = {},
                 const std::stop_token& stop = {});

  /// Any thread may call these two, and they take effect at the next update. A joiner starts from
  /// the policy and normalisers of that moment. Unset, `where` follows `environment::blocks`.
  /// Any process may ask, and what several ask for the same id in the same update counts once.
  std::size_t join(std::optional<spawn_on> where = std::nullopt);
  void leave(std::size_t agent);

  /// Read these in `on_update`, or when `train` is not running.
  const rl::policy& policy() const noexcept;
  std::span<const agent_event> events() const noexcept;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace lockstep::rl
