// A minibatch's gradient among several processes.
//
// Each network's shards form bundles of a power of two, which are whole subtrees of the fixed
// order. A process does the jobs of some bundles and adds up each. One all-gather gives everyone
// all those sums, and each then finishes the tree and takes the same step.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include <lockstep/group.hpp>

#include "ppo/actor_critic.hpp"

namespace lockstep::rl::detail {

class gradient_pool {
 public:
  /// `shards` are whole gradients, and outlive it. Jobs are numbered as in `learner`.
  gradient_pool(const actor_critic& model, std::span<const std::span<const float>> shards,
                std::size_t process, std::size_t processes);

  range own_jobs() const noexcept {
    return {first_job_of(own_.start()), first_job_of(own_.stop())};
  }

  /// On each of a process's `learners`, once its jobs are done. The first is among `speakers`.
  void exchange(group& learners, group& speakers);

  /// Afterwards, as `learn::add_shards` for one block of the parameters.
  double add_up(std::size_t block, std::span<float> total) const;

 private:
  std::size_t first_job_of(std::size_t bundle) const noexcept;
  std::span<float> sums_of(range bundles) noexcept;

  std::array<range, 2> networks_;  // the actor's parameters and the critic's, in whole blocks
  std::size_t shards_;
  std::size_t bundle_size_;
  std::size_t bundles_;  // of each network
  range own_;
  std::vector<std::size_t> counts_;  // of the floats that each process sends
  aligned_vector<float> sums_;
  std::vector<std::span<const float>> of_job_;
  std::vector<std::span<const float>> of_bundle_;
};

}  // namespace lockstep::rl::detail
