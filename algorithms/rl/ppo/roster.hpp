#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include <lockstep/rl/agent_event.hpp>
#include <lockstep/rl/ppo_options.hpp>
#include <lockstep/spawn.hpp>
#include <lockstep/state_stream.hpp>

#include "ppo/peers.hpp"

namespace lockstep::rl::detail {

/// Decides which agents take part in each update, and logs it. In a replay it follows a log
/// instead. Among processes, only the first one's decides, and the others hear of it.
class roster {
 public:
  static constexpr std::size_t most_agents = 10'000;

  struct place {
    spawn_on where;
    std::size_t steps;  ///< Its rollout's length, unless the quorum ends it.
  };

  roster(const ppo_options& options, spawn_on usual);

  /// Throws `error` if the events could not have happened.
  void replay(std::vector<agent_event> events);
  bool is_replaying() const noexcept { return script_.has_value(); }

  /// Any thread may call these two.
  std::size_t ask_to_join(std::optional<spawn_on> where);
  void ask_to_leave(std::size_t agent);

  /// Settles an update's agents, or says that the run stops before it.
  bool plan(std::uint64_t update, bool is_asked_to_stop);
  const std::map<std::size_t, place>& present() const noexcept { return present_; }

  /// Whether somebody who is not present is due to join after `update`.
  bool has_reserves(std::uint64_t update) const;

  /// A rollout was cut short, or its agent failed. The latter throws `error` in a replay.
  void note(agent_event event);

  std::span<const agent_event> events() const noexcept { return log_; }
  std::size_t joins() const noexcept { return joins_; }
  std::size_t leaves() const noexcept { return leaves_; }

  /// Between updates. The script is no part of it.
  void save(state_writer& out) const;
  void load(state_reader& in);
  void save_script(state_writer& out) const;

  /// Collective calls. The first takes every process's requests to the first process, where those
  /// for the same id count once. The second tells the others what was decided since it last did, or
  /// else since the start.
  void pool_requests(peers& others);
  void publish(peers& others, bool is_afresh = false);

 private:
  void grant_requests(std::uint64_t update);
  void churn(std::uint64_t update);
  void enact(agent_event event, std::optional<spawn_on> where = std::nullopt);

  const ppo_options& options_;
  spawn_on usual_;
  std::map<std::size_t, place> present_;
  std::set<std::size_t> resting_;  // sent away by the churn, which may bring them back
  std::vector<agent_event> log_;
  std::size_t joins_ = 0;
  std::size_t leaves_ = 0;
  std::size_t published_ = 0;  // of the log
  bool is_following_ = false;

  std::optional<std::vector<agent_event>> script_;
  std::size_t replayed_ = 0;

  mutable std::mutex mutex_;  // for the rest
  std::map<std::size_t, spawn_on> joiners_;
  std::set<std::size_t> leavers_;
  std::size_t next_id_;
};

}  // namespace lockstep::rl::detail
