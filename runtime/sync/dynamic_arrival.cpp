// A dynamic barrier's crossing: arriving, closing a phase and waiting.

#include <algorithm>
#include <exception>
#include <utility>

#include "sync/dynamic_core.hpp"

namespace lockstep::detail {
namespace {

// Following a member to another CPU costs a pass over the roster. Looking only this often keeps
// that small for threads that the scheduler moves about.
constexpr std::uint64_t phases_per_look = 64;

// Longer than a join or a leave holds up a phase, and shorter than a spin that fails.
constexpr std::chrono::microseconds long_wait{10};

[[noreturn]] void refuse(const dynamic_seat& seat, const std::string& what) {
  throw error("member \"" + seat.name + "\" of a dynamic_barrier " + what);
}

arrival note_arrival(dynamic_seat& seat) noexcept {
  const arrival mine{seat.due++, attendance::took_part};
  seat.last = mine;
  seat.knows_due_began = false;
  return mine;
}

}  // namespace

void dynamic_core::check_may_arrive(dynamic_seat& seat) {
  if (seat.knows_due_began) return;
  const state seen = gate_.read();
  if (seen.is_broken()) throw_broken();
  seat.knows_due_began = gate_.phase_of(seen) >= seat.due;
  if (!seat.knows_due_began && seat.last && seat.last->took_part()) {
    refuse(seat, "arrived twice in phase " + std::to_string(seat.last->phase) +
                     "; call `wait` between arrivals");
  }
}

arrival dynamic_core::arrive(dynamic_seat& seat) {
  check_may_arrive(seat);
  const std::uint64_t phase = seat.due;
  const bool is_early = !seat.knows_due_began && arrive_early(seat);
  if (std::uint64_t seen = phase;
      !is_early && !seat.unsettled.compare_exchange_strong(seen, phase + 1)) {
    return arrive_late(seat, seen);
  }
  const arrival mine = note_arrival(seat);
  if (is_early) return mine;

  if (time_limit_ && cutoff_.load() == never) {
    deadline unset = never;
    cutoff_.compare_exchange_strong(unset, deadline_after(*time_limit_));
  }
  if (seat.is_tiered && (!seat.is_located || phase % phases_per_look == 0)) locate(seat);

  if (const std::optional<state> seen = pay(seat)) {
    after_paying(seat, phase, *seen);
  } else if (gate_.read().is_broken()) {
    throw_broken();
  }
  return mine;
}

// `arrive` and `wait`, cut down for the usual case. Where no phase is ever cut short, nobody races
// for the seat, so the add at the gate is the only atomic operation.
arrival dynamic_core::arrive_and_wait(dynamic_seat& seat) {
  refuse_tasks();
  const std::uint64_t phase = seat.due;
  // Relaxed: others learn of the arrival from the gate, and read the seat only to name the missing.
  if (!waits_for_everyone_ || !seat.knows_due_began ||
      seat.unsettled.load(std::memory_order_relaxed) != phase || seat.is_tiered) [[unlikely]] {
    const arrival mine = arrive(seat);
    wait(seat, never);
    return mine;
  }
  seat.unsettled.store(phase + 1, std::memory_order_relaxed);
  const state seen = gate_.pay(seat.step);
  const arrival mine = note_arrival(seat);
  after_paying(seat, phase, seen);
  if (seat.knows_due_began) {
    offer_turn();
  } else {
    seat.knows_due_began = wait_for_start(phase + 1, never);
  }
  return mine;
}

inline void dynamic_core::after_paying(dynamic_seat& seat, std::uint64_t phase, state seen) {
  if (!seen.is_held()) [[likely]] {
    if (!seen.is_fresh()) return;
    seat.knows_due_began = true;
    gate_.note_start(phase + 1);
    asleep_.wake_all();
  } else if (seen.is_broken()) {
    throw_broken();
  } else if (seen.owed() == 0) {
    seat.knows_due_began = close(seen, &seat);
  } else if (has_quorum_rule() && seen.owed() <= slack_.load()) {
    cut_and_close(phase, closed_by::quorum);
  }
}

// A newcomer or a straggler may be due in a phase that has not begun. That phase will then not wait
// for it.
bool dynamic_core::arrive_early(dynamic_seat& seat) {
  const std::lock_guard lock(mutex_);
  if (gate_.phase_of(gate_.mark_changed()) >= seat.due || seat.is_gone()) return false;
  seat.arrived_early_for = seat.due;
  seat.unsettled.store(seat.due + 1);
  return true;
}

arrival dynamic_core::arrive_late(dynamic_seat& seat, std::uint64_t unsettled) {
  if (gate_.read().is_broken()) throw_broken();
  if (unsettled == dynamic_seat::left) refuse(seat, "arrived after it had left; join again");
  if (seat.last && seat.last->status == attendance::evicted) {
    refuse(seat, "arrived after its eviction in phase " + std::to_string(seat.last->phase) +
                     "; join again");
  }
  const bool is_evicted = unsettled == dynamic_seat::evicted;
  const arrival mine{seat.due, is_evicted ? attendance::evicted : attendance::missed};
  seat.last = mine;
  seat.due = is_evicted ? seat.due + 1 : unsettled;
  seat.knows_due_began = false;
  return mine;
}

void dynamic_core::locate(dynamic_seat& seat) noexcept {
  seat.is_located = true;
  seat.seen_at = tiers_->place_here();
  if (seat.seen_at && seat.seen_at != seat.place) gate_.mark_changed();
}

// Gives the gate's word, if the count got that far.
std::optional<dynamic_gate::state> dynamic_core::pay(const dynamic_seat& seat) noexcept {
  if (seat.is_tiered && !tiers_->arrive(seat.place)) return std::nullopt;
  return gate_.pay(seat.step);
}

// Says whether the next phase began, which it does unless the barrier breaks. Early arrivals may
// end that phase too, hence the loop.
bool dynamic_core::close(state seen, const dynamic_seat* closer) {
  for (bool has_opened = false;; has_opened = true) {
    if (seen.is_broken()) return has_opened;
    const std::uint64_t phase = gate_.phase_of(seen);
    if (completion_) complete(phase, seen.is_changed());
    if (time_limit_) cutoff_.store(never);

    closing next;
    if (seen.is_changed() ||
        !gate_.try_open(seen, phase + 1, dynamic_gate::held(phase + 1, gate_inputs_, false))) {
      const std::lock_guard lock(mutex_);
      if (failure_) return has_opened;
      next = reopen(phase + 1, closer);
    }
    asleep_.wake_all();
    if (!next) return true;
    seen = *next;
  }
}

void dynamic_core::complete(std::uint64_t phase, bool is_changed) {
  constexpr auto failed = broken_barrier::reason::completion_failed;
  try {
    if (is_changed || lists_are_stale_) {
      const std::lock_guard lock(mutex_);
      summarise(phase);
    }
    completion_({phase, listed_cause_, took_part_, missed_}, payloads_);
  } catch (const std::exception& thrown) {
    break_phase(failed, std::string("the completion function threw: ") + thrown.what());
    throw;
  } catch (...) {
    break_phase(failed, "the completion function threw");
    throw;
  }
}

void dynamic_core::cut_and_close(std::uint64_t phase, closed_by cause) {
  std::unique_lock lock(mutex_);
  const closing last = cause == closed_by::quorum ? cut_if_quorate(phase) : cut(phase, cause);
  lock.unlock();
  if (last) close(*last);
}

// For a wait that need not block. A member that is alone, or is its own quorum, never blocks, and
// would otherwise starve its worker's other fibers and never learn that its run has failed.
inline void dynamic_core::offer_turn() {
  if (this_thread.hook == nullptr) return;
  bool was_asked = false;
  asleep_.sleep([&] { return std::exchange(was_asked, true); }, never);
}

bool dynamic_core::wait(dynamic_seat& seat, deadline until) {
  if (seat.knows_due_began) {
    offer_turn();
    return true;
  }
  seat.knows_due_began =
      time_limit_ ? wait_keeping_time(seat.due, until) : wait_for_start(seat.due, until);
  return seat.knows_due_began;
}

// The waiter keeps the time of every phase before its own, as those who arrived may all have left.
bool dynamic_core::wait_keeping_time(std::uint64_t due, deadline until) {
  for (std::uint64_t now = phase(); now < due; now = phase()) {
    const deadline cutoff = std::min(cutoff_.load(), until);
    if (!wait_for_start(now + 1, cutoff)) {
      if (cutoff == until) return false;
      cut_and_close(now, closed_by::deadline);
      if (!wait_for_start(now + 1, until)) return false;
    }
    if (now + 1 == due) return true;
  }
  offer_turn();
  return true;
}

bool dynamic_core::wait_for_start(std::uint64_t phase, deadline until) {
  const auto has_begun = [this, phase] { return this->phase() >= phase; };
  if (this_thread.hook != nullptr && has_begun()) {
    offer_turn();
    return true;
  }
  return glance(has_begun, crowd_.load()) || wait_longer(phase, until);
}

// Members may share a thread, so their number counts as crowding only once a wait has been long.
bool dynamic_core::linger_and_learn(function_ref<bool()> ready) {
  const crowding crowd = crowd_.load();
  const deadline start = crowd == crowding::none ? clock::now() : never;
  const bool is_ready = linger(ready, crowd);
  if (crowd != crowding::none || clock::now() - start > long_wait) {
    if (const crowding now = crowding_of(present_, cpus_, quota_); now != crowd) crowd_.store(now);
  }
  return is_ready;
}

bool dynamic_core::wait_longer(std::uint64_t phase, deadline until) {
  const auto has_moved = [this, phase] {
    const state seen = gate_.read();
    return gate_.phase_of(seen) >= phase || seen.is_broken();
  };
  const bool has_time = until == never || clock::now() < until;
  if (!has_time) {
    offer_turn();
  } else if (!linger_and_learn(has_moved)) {
    const light_sleeper sleeper(while_waiting_);
    // An observer may wait through many phases, and only one that stands still is a stall.
    for (bool is_over = false; !is_over;) {
      const std::uint64_t watched = this->phase();
      const deadline stall_due = stalls_.due();
      is_over = sleeper.sleep(asleep_, has_moved, std::min(stall_due, until)) || until <= stall_due;
      if (!is_over && this->phase() == watched) report_stall();
    }
  }
  const state seen = gate_.read();
  if (gate_.phase_of(seen) >= phase) return true;
  if (seen.is_broken()) throw_broken();
  return false;
}

}  // namespace lockstep::detail
