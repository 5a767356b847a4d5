#pragma once

#include <array>
#include <cstdint>
#include <exception>

#include <lockstep/rank.hpp>
#include <lockstep/rl/policy.hpp>
#include <lockstep/rl/ppo_options.hpp>

#include "ppo/evaluation.hpp"
#include "ppo/peers.hpp"

namespace lockstep::rl::detail {

/// Finds out whether a greedy policy scores `target_return`.
class target_trial {
 public:
  target_trial(const environment& world, const ppo_options& options) noexcept
      : world_(world), options_(options) {}

  /// On all the ranks, which share the episodes. `others` is null but on a process's first. The
  /// policy and the update's number are read once all have come.
  bool is_passed(rank& self, peers* others, const policy& learnt, const std::uint64_t& update);

  /// Afterwards, on a process's first rank: throws what the environment did there, if anything.
  void throw_any_failure() const;
  void forget_failures() noexcept { failures_ = {}; }

 private:
  static constexpr std::size_t episodes = 100;

  const environment& world_;
  const ppo_options& options_;
  std::array<double, episodes> returns_{};
  std::array<std::exception_ptr, episodes / episodes_in_batch> failures_;
};

}  // namespace lockstep::rl::detail
