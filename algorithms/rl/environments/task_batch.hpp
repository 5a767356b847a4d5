#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include <lockstep/rl/environment.hpp>

#include "environments/snapshot.hpp"
#include "random_stream.hpp"

namespace lockstep::rl::detail {

/// Instances of one of the tasks in classic_control.hpp, with its physics inlined into the loop.
template <class Task>
class task_batch final : public environment_batch {
 public:
  explicit task_batch(std::size_t instances) : instances_(instances) {}

  void reset(std::uint64_t seed, batch_state& state) override {
    seed_ = seed;
    state = batch_state(Task::shape(), instances_.size());
    for (std::size_t i = 0; i < instances_.size(); ++i) {
      begin_episode(i, 0);
      observe(instances_[i].task, state.observations.data(), i);
    }
  }

  void step(std::span<const float> actions, batch_state& state) override {
    // A store of a byte could alias the vectors' own pointers, which would then be loaded again.
    const std::span instances(instances_);
    const std::span rewards(state.rewards);
    const std::span endings(state.endings);
    const std::span has_ended(state.has_ended);
    float* const observations = state.observations.data();

    for (std::size_t i = 0; i < instances.size(); ++i) {
      instance& one = instances[i];
      const auto [reward, terminates] = one.task.step(actions[i]);
      ending end = ending::none;
      if (++one.steps == Task::time_limit || terminates) [[unlikely]] {
        end = terminates ? ending::terminated : ending::truncated;
        // After a termination too, which PPO ignores but Gymnasium reports.
        observe(one.task, state.last_observations.data(), i);
        begin_episode(i, one.episode + 1);
      }
      observe(one.task, observations, i);
      rewards[i] = static_cast<float>(reward);
      endings[i] = end;
      has_ended[i] = end != ending::none;
    }
  }

  std::vector<std::byte> save(const batch_state& state) const override {
    snapshot_writer saved(Task::name, state);
    saved.put(std::span(&seed_, 1));
    saved.put(instances_);
    return std::move(saved).finish();
  }

  void restore(std::span<const std::byte> bytes, batch_state& state) override {
    snapshot_reader saved(bytes, Task::name, state);
    saved.get(std::span(&seed_, 1));
    saved.get(instances_);
    saved.finish();
  }

 private:
  struct instance {
    Task task{};
    std::uint64_t episode = 0;
    std::uint64_t steps = 0;
  };

  [[gnu::noinline]] void begin_episode(std::size_t i, std::uint64_t episode) {
    random_stream random(seed_, purpose::episodes, i, episode);
    instances_[i] = {Task::start(random), episode, 0};
  }

  static void observe(const Task& task, float* rows, std::size_t row) {
    const auto seen = task.observe();
    std::memcpy(rows + row * seen.size(), seen.data(), sizeof seen);
  }

  std::uint64_t seed_ = 0;
  std::vector<instance> instances_;
};

}  // namespace lockstep::rl::detail
