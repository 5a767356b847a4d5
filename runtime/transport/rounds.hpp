// The pipeline of a reduction between processes. In each step, all the emissaries fill the messages
// of one round and use those of an earlier one, `lag` rounds back. Then the first starts that
// round.
//
// With a lag of one it also waits for the round. With two, the round travels during the next step.
#pragma once

#include <algorithm>
#include <cstddef>

#include "transport/passage.hpp"

namespace lockstep::detail {

/// How a long run of items is cut into the windows that rounds carry.
class windows {
 public:
  windows(const passage& call, std::size_t longest, std::size_t most_items) noexcept
      : length_(most_items > grain ? most_items - most_items % grain : most_items),
        count_(longest <= length_ ? 1 : (longest + length_ - 1) / length_),
        lag_(can_overlap(call) && count_ >= least_to_overlap ? 2 : 1),
        idle_(lag_ == 2 && call.self.count >= least_to_spare_one ? 1 : 0),
        self_(call.self) {}

  std::size_t count() const noexcept { return count_; }
  std::size_t lag() const noexcept { return lag_; }

  /// The window of `items` that is `age` steps old at a step. It is empty if there is none.
  range at(range items, std::size_t step, std::size_t age = 0) const noexcept {
    if (step < age) return {};
    const std::size_t start = items.start() + (step - age) * length_;
    return overlap(items, {start, start + length_});
  }

  /// The calling emissary's part of a window.
  range share_of(const job& work, range window) const noexcept {
    if (self_.count == 1) return window;
    if (self_.index < idle_) return {};
    return work.slice(window, self_.count - idle_, self_.index - idle_);
  }

 private:
  // With one rank to a process, nobody is free to move a round along during a step, and overlapping
  // only spreads the messages over more of the cache. All the processes must decide alike.
  static bool can_overlap(const passage& call) noexcept {
    return call.wire().about().overlaps && call.gate.total() > call.gate.processes();
  }

  static constexpr std::size_t grain = 64;  // items, so that windows begin at cache lines
  // A longer pipeline takes more rounds to fill and to empty.
  static constexpr std::size_t least_to_overlap = 4;
  // MPI moves data only while it is being called, so with workers enough, one does nothing else.
  static constexpr std::size_t least_to_spare_one = 4;

  std::size_t length_;
  std::size_t count_;
  std::size_t lag_;
  std::size_t idle_;
  const emissary& self_;
};

/// A `Plan` has `work(step)` for every emissary. For the first, it has `make_room(round)` before
/// that, `post(round)` after it, and `note_arrivals(round)`.
template <class Plan>
bool run_rounds(const passage& call, Plan& plan, std::size_t rounds, std::size_t lag) {
  transport& wire = call.wire();
  emissary& self = call.self;
  std::size_t started = 0;
  std::size_t finished = 0;
  const auto finish_round = [&] {
    if (finished == started) return;
    const std::size_t round = finished++;
    wire.finish();
    plan.note_arrivals(round);
  };
  const auto take_steps = [&] {
    for (std::size_t step = 0; step < rounds + lag; ++step) {
      const bool has_round = call.is_first() && step < rounds;
      if (has_round) plan.make_room(step);
      if (self.count > 1 && !self.meet()) return false;
      if (!self.reach_out([&] { plan.work(step); })) return false;
      finish_round();
      if (self.count > 1 && !self.meet()) return false;
      if (!has_round) continue;
      if (lag == 1) wire.discard();
      plan.post(step);
      wire.start();
      ++started;
      if (lag == 1) finish_round();
    }
    return true;
  };

  // A round that is under way may hold the rank's buffers, and lets go when it ends either way.
  const auto recall = [&]() noexcept {
    try {
      finish_round();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the call has failed already
    }
  };
  try {
    if (take_steps()) return true;
  } catch (...) {
    recall();
    throw;
  }
  recall();
  return false;
}

}  // namespace lockstep::detail
