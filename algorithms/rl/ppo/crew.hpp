// The running agents, and their meetings with the ranks that host them.
//
// Agents and ranks are members of one dynamic barrier, and an update is two of its phases. When the
// first ends, the model is still and each agent has its orders. When the second ends, all rollouts
// are in. So an agent runs only between those, and the ranks touch its seat only outside them.
//
// Among processes, each has a crew with a seat for every agent, and runs only those dealt to it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <lockstep/dynamic_barrier.hpp>
#include <lockstep/layout.hpp>
#include <lockstep/rank.hpp>

#include "ppo/collector.hpp"
#include "ppo/peers.hpp"
#include "ppo/pulses.hpp"
#include "ppo/roster.hpp"

namespace lockstep::rl::detail {

/// What each agent saved of its instances and its randomness.
struct saved_agents {
  void save(state_writer& out) const;
  void load(state_reader& in);

  std::map<std::size_t, std::vector<std::byte>> by_id;
};

/// Where a process stands in the training.
struct crew_place {
  std::size_t process = 0;
  std::size_t processes = 1;
};

class crew {
 public:
  /// Those of `saved` that take part in the first update go on from there.
  crew(const environment& world, const ppo_options& options, const actor_critic& model,
       const layout& workers, const crew_place& place, saved_agents saved);

  /// For the run that hosts them, which reports the stalls.
  stall_probe probe() const { return pulses_.probe(world_.name); }

  /// On a process's first rank: gives the orders for an update, or sends everyone home.
  void assign(const roster& agents, std::uint64_t update);
  void dismiss_all() noexcept;

  /// Then on every rank: starts its newcomers, and returns when all agents have obeyed.
  /// `index` is its place in its process, and `others` is null but on the first.
  void host(rank& self, std::size_t index, peers* others);

  /// Then on the first: what all the agents brought, by ascending id. Tells `agents` who failed or
  /// was cut short, and throws `error` for a bad number.
  std::span<const experience* const> take_stock(roster& agents, peers& others);

  /// In place of `assign` and `take_stock`, after an update: has each agent save itself, since only
  /// it may touch its instances. Throws `error` if one could not.
  void ask_to_save() noexcept;
  saved_agents take_saved(peers& others);

 private:
  struct alignas(line_pair) seat {
    std::size_t agent;
    std::size_t process;
    std::size_t host;
    roster::place orders;
    bool is_dismissed = false;

    const experience* result = nullptr;
    std::string failure = {};
    bool has_met_bad_number = false;
    std::vector<std::byte> saved = {};  // unless empty, yet to be restored or taken

    // Among processes: the result as it travels, and as it has arrived.
    state_writer packed = {};
    experience copy = experience();
    std::vector<float> copied_samples = {};
  };

  bool is_here(const seat& own) const noexcept { return own.process == place_.process; }
  bool is_watching_quorum() const noexcept { return has_quorum_ && place_.processes > 1; }
  void seat_newcomer(std::size_t agent, const roster::place& orders);
  void watch_quorum(dynamic_barrier::member& host, peers& others);
  void share_results(peers& others);

  void live(seat& own, dynamic_barrier::member& member);
  void obey(std::optional<collector>& work, seat& own, dynamic_barrier::member& member,
            pulses::pulse& life);
  void roll_out(collector& work, seat& own, dynamic_barrier::member& member, pulses::pulse& life);

  const environment& world_;
  const ppo_options& options_;
  const actor_critic& model_;
  crew_place place_;
  dynamic_barrier meetings_;
  std::vector<dynamic_barrier::member> hosts_;
  pulses pulses_;

  saved_agents resumed_;
  bool is_saving_ = false;
  std::uint64_t update_ = 0;
  std::map<std::size_t, std::shared_ptr<seat>> seats_;
  std::vector<std::shared_ptr<seat>> newcomers_;
  std::vector<std::size_t> agents_of_process_;
  std::vector<std::size_t> fibers_of_host_;
  std::vector<const experience*> results_;

  /// How many more must finish before the rest stop.
  alignas(line_pair) std::atomic<std::ptrdiff_t> short_of_quorum_ = 0;
  std::ptrdiff_t quorum_ = 0;
  bool has_quorum_ = false;
};

}  // namespace lockstep::rl::detail
