// What the crews of several processes tell each other: how near the quorum is, what their agents
// brought, and what they saved.

#include <array>
#include <chrono>
#include <string>

#include <lockstep/learn/detail/digest.hpp>
#include <lockstep/operations.hpp>

#include "ppo/crew.hpp"

namespace lockstep::rl::detail {

// The pauses grow for as long as no agent anywhere moves, or these calls would pass for progress
// and hide a stall.
void crew::watch_quorum(dynamic_barrier::member& host, peers& others) {
  // Short beside a rollout that is worth cutting, and long beside an all-reduce between machines.
  constexpr std::chrono::duration<double> least_pause = std::chrono::microseconds(200);
  auto pause = least_pause;
  std::int64_t last_beats = 0;
  for (std::ptrdiff_t elsewhere = 0;;) {
    (void)host.wait_for(pause);
    const std::ptrdiff_t here = quorum_ - elsewhere - short_of_quorum_;
    const auto [finished, beats] = others.speakers().all_reduce(
        std::array<std::int64_t, 2>{here, static_cast<std::int64_t>(pulses_.progress())}, sum);
    short_of_quorum_ -= finished - here - elsewhere;
    if (finished >= quorum_) return;
    elsewhere = finished - here;
    pause = std::exchange(last_beats, beats) == beats ? 2 * pause : least_pause;
  }
}

// This process's own are unpacked too. Another's failure may end the agents at any moment, and
// their samples with them.
void crew::share_results(peers& others) {
  learn::detail::digest parameters;
  parameters.add(model_.parameters);
  const auto unpack = [](seat& own, state_reader in) {
    own.copy.unpack(in, own.copied_samples);
    own.result = &own.copy;
  };

  const auto write = [&](state_writer& out) {
    out.put(parameters.value());
    for (const auto& [agent, own] : seats_) {
      if (!is_here(*own)) continue;
      if (own->result == nullptr) {
        own->packed.clear();
      } else {
        unpack(*own, {"a rollout", own->packed.bytes()});
      }
      out.put(agent);
      out.put(own->failure);
      out.put(own->packed.bytes());
    }
  };
  const auto read = [&](state_reader& in) {
    if (in.get<std::uint64_t>() != parameters.value()) {
      throw error("the processes' policies have drifted apart by update " +
                  std::to_string(update_) + "; all need the same build and instruction set");
    }
    while (!in.is_at_end()) {
      seat& own = *seats_.at(in.get<std::size_t>());
      in.get(own.failure);
      own.result = nullptr;
      const auto packed = in.take(in.get<std::uint64_t>());
      if (!packed.empty()) unpack(own, {"a rollout", packed});
    }
  };
  others.swap(write, read);
}

saved_agents crew::take_saved(peers& others) {
  saved_agents all;
  for (const auto& [agent, own] : seats_) {
    if (!is_here(*own) || own->result == nullptr) continue;
    if (own->saved.empty()) {
      throw error("agent " + std::to_string(agent) + " could not be saved: " + own->failure);
    }
    all.by_id[agent] = std::exchange(own->saved, {});
  }
  const auto read = [&](state_reader& in) {
    saved_agents more;
    more.load(in);
    all.by_id.merge(more.by_id);
  };
  others.swap([&](state_writer& out) { all.save(out); }, read);
  return all;
}

}  // namespace lockstep::rl::detail
