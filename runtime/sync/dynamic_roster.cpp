// Who counts in which phase of a dynamic barrier: joining, leaving, cutting a phase short, and
// opening the next one after any of those.

#include <algorithm>
#include <cmath>
#include <utility>

#include "os/limits.hpp"
#include "sync/arrival_tree.hpp"
#include "sync/dynamic_core.hpp"
#include "topology/affinity.hpp"

namespace lockstep::detail {
namespace {

// Up to this many members share the gate's line as cheaply as they would share a tier's.
constexpr std::size_t most_untiered = combining_tree::default_fan_in;

// Writing the value that is there already would still take the line from its readers.
template <class Value>
void update(Value& place, Value value) noexcept {
  if (place != value) place = value;
}

std::optional<double> program_quota() {
  static const std::optional<double> quota = support::cpu_quota();
  return quota;
}

}  // namespace

dynamic_core::dynamic_core(const dynamic_options& options, completion on_completion)
    : quorum_(options.quorum_count),
      quorum_share_(options.quorum_share),
      time_limit_(options.deadline),
      waits_for_everyone_(!has_quorum_rule() && !time_limit_),
      late_(options.late),
      completion_(std::move(on_completion)),
      cpus_(program_cpu_count()),
      quota_(program_quota()),
      layout_(options.layout),
      stalls_(options.stall),
      while_waiting_(options.while_waiting),
      gate_(options.first_phase) {
  if (std::isnan(quorum_share_) || quorum_share_ < 0 || quorum_share_ > 1) {
    throw error("a quorum_share must be from 0 to 1; give a number of members as `quorum_count`");
  }
  if (time_limit_ && !(time_limit_->count() >= 0)) {
    throw error("a phase's deadline must be zero or more; leave it unset for none");
  }
  if (options.first_phase >> 63 != 0) throw error("a first_phase must be below 2^63");
  tracing::start_if_asked();
}

std::uint32_t dynamic_core::slack_among(std::size_t members) const noexcept {
  if (!has_quorum_rule()) return 0;
  // Without the allowance, 0.07 of 100 would round up to 8.
  const auto share =
      static_cast<std::size_t>(std::ceil(quorum_share_ * static_cast<double>(members) - 1e-9));
  const std::size_t needed = std::max({quorum_, share, std::size_t{1}});
  return static_cast<std::uint32_t>(members - std::min(needed, members));
}

// Makes the phase await one more, unless it is sure to close as it is.
bool dynamic_core::try_admit(state& seen) noexcept {
  if (cause_ != closed_by::everyone) return false;
  const std::uint32_t slack = slack_among(counted_);
  // The slack grows first, so that no arrival compares the new count with the old slack.
  if (has_quorum_rule()) slack_.store(slack_among(counted_ + 1));
  while (seen.owed() > slack || counted_ == 0) {
    if (gate_.try_owe_more(seen)) {
      ++counted_;
      return true;
    }
  }
  if (has_quorum_rule()) slack_.store(slack);
  return false;
}

std::shared_ptr<dynamic_seat> dynamic_core::join(std::string_view name,
                                                 std::shared_ptr<void> payload) {
  auto seat = std::make_shared<dynamic_seat>();
  seat->name = name;
  seat->payload = std::move(payload);

  const std::lock_guard lock(mutex_);
  if (failure_) throw broken_barrier(*failure_);
  if (present_ == dynamic_barrier::max_members) {
    throw error("a dynamic_barrier cannot have more than " +
                std::to_string(dynamic_barrier::max_members) + " members");
  }
  std::uint64_t name_is_free = 0;
  const auto [namesakes, after] = roster_.equal_range(name);
  for (auto each = namesakes; each != after; ++each) {
    if (!each->second->is_gone()) {
      throw error("a dynamic_barrier already has a member \"" + seat->name +
                  "\"; give each its own name");
    }
    name_is_free = std::max(name_is_free, each->second->end);
  }
  // A quorum is a total, which tiers would hide.
  if (!tiers_ && present_ >= most_untiered && !has_quorum_rule()) {
    tiers_ = std::make_unique<dynamic_tiers>(layout_ ? *layout_ : barrier_layout(cpus_, {}));
  }
  roster_.emplace_hint(after, seat->name, seat);

  state seen = gate_.mark_changed();
  const std::uint64_t now = gate_.phase_of(seen);
  seat->knows_due_began = name_is_free <= now && try_admit(seen);
  seat->first = seat->knows_due_began ? now : std::max(now + 1, name_is_free);
  seat->due = seat->first;
  seat->unsettled.store(seat->first, std::memory_order_relaxed);  // published by the mutex
  ++present_;
  if (tracing::is_on()) trace_change(tracing::mark_kind::join, *seat, seat->first, true);
  return seat;
}

void dynamic_core::leave(dynamic_seat& seat) noexcept {
  std::unique_lock lock(mutex_);
  const closing last = remove(seat);
  lock.unlock();
  try {
    if (last) close(*last);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the others hear of it, as a broken barrier
  }
}

dynamic_core::closing dynamic_core::remove(dynamic_seat& seat) noexcept {
  if (seat.is_gone()) return std::nullopt;
  --present_;
  // Paying follows pinning closely, before a waiter can take the gate's line away.
  seat.end = seat.unsettled.exchange(dynamic_seat::left);
  const std::uint64_t now = gate_.phase_of(gate_.mark_changed());
  const bool owes = seat.end == now;
  if (tracing::is_on()) trace_change(tracing::mark_kind::leave, seat, now, owes);
  const std::optional<state> seen = owes ? pay(seat) : std::nullopt;
  // A seat that is settled for this phase stays until it ends, for the completion to see.
  if (!owes && seat.end > seat.first) return std::nullopt;

  auto entry = roster_.lower_bound(seat.name);
  while (entry->second.get() != &seat) ++entry;
  roster_.erase(entry);
  if (!owes) return std::nullopt;

  --counted_;
  if (has_quorum_rule()) slack_.store(slack_among(counted_));
  if (counted_ == 0) return std::nullopt;  // the phase stands still until somebody joins
  return seen && seen->owed() == 0 ? seen : cut_if_quorate(now);
}

dynamic_core::closing dynamic_core::cut_if_quorate(std::uint64_t phase) noexcept {
  if (!has_quorum_rule()) return std::nullopt;
  const std::uint32_t awaited = gate_.read().owed();
  if (awaited == 0 || awaited > slack_among(counted_)) return std::nullopt;
  return cut(phase, closed_by::quorum);
}

// Pays for everyone who has not arrived. An arrival in flight may still be the one that closes.
dynamic_core::closing dynamic_core::cut(std::uint64_t phase, closed_by cause) noexcept {
  if (this->phase() != phase || cause_ != closed_by::everyone) return std::nullopt;
  const state pinned = gate_.mark_changed();
  if (gate_.phase_of(pinned) != phase || pinned.is_broken()) return std::nullopt;
  cause_ = cause;

  const bool evicts = late_ == late_policy::evict;
  closing last;
  for (const auto& [name, seat] : roster_) {
    std::uint64_t owing = phase;
    if (!seat->unsettled.compare_exchange_strong(owing,
                                                 evicts ? dynamic_seat::evicted : phase + 1)) {
      continue;
    }
    seat->last_missed = phase;
    if (tracing::is_on()) {
      trace_change(evicts ? tracing::mark_kind::evict : tracing::mark_kind::miss, *seat, phase,
                   true);
    }
    if (evicts) {
      seat->end = phase + 1;
      --present_;
    }
    if (const auto seen = pay(*seat); seen && seen->owed() == 0) last = seen;
  }
  return last;
}

void dynamic_core::summarise(std::uint64_t phase) {
  took_part_.clear();
  missed_.clear();
  payloads_.clear();
  for (const auto& [name, seat] : roster_) {
    if (seat->first > phase) continue;
    if (seat->last_missed == phase) {
      missed_.push_back(name);
    } else {
      took_part_.push_back(name);
      payloads_.push_back(seat->payload.get());
    }
  }
  listed_cause_ = missed_.empty() ? closed_by::everyone : cause_;
  lists_are_stale_ = false;
}

dynamic_core::closing dynamic_core::reopen(std::uint64_t phase,
                                           const dynamic_seat* closer) noexcept {
  std::erase_if(roster_, [&](const auto& entry) { return entry.second->end <= phase; });
  const bool is_tiered = tiers_ && roster_.size() > most_untiered;
  if (is_tiered) tiers_->clear();

  std::uint32_t inputs = 0;
  std::uint32_t early = 0;
  // One member takes the step that rounds the others' up to a full fill. Any will do, and the
  // closer's seat is in this core's cache.
  dynamic_seat* long_stepper = nullptr;
  counted_ = 0;
  for (const auto& [name, seat] : roster_) {
    if (seat->first > phase) continue;
    const std::size_t index = counted_++;
    if (seat->arrived_early_for == phase) {
      ++early;
      continue;
    }
    update(seat->is_tiered, is_tiered);
    update(seat->step, std::uint32_t{1});
    if (long_stepper == nullptr || seat.get() == closer) long_stepper = seat.get();
    if (is_tiered) {
      // Members whose CPUs are unknown are dealt out in the order of their names.
      seat->place = seat->seen_at.value_or(
          static_cast<std::uint32_t>(index * tiers_->places() / roster_.size()));
    }
    if (!is_tiered || tiers_->expect(seat->place)) ++inputs;
  }

  cause_ = closed_by::everyone;
  if (completion_) lists_are_stale_ = true;
  if (has_quorum_rule()) slack_.store(slack_among(counted_));
  if (time_limit_ && early > 0) cutoff_.store(deadline_after(*time_limit_));

  const bool has_more_changes = counted_ - early != roster_.size();
  const bool opens_itself = long_stepper != nullptr && !has_more_changes && !is_tiered &&
                            !completion_ && waits_for_everyone_;
  if (opens_itself) {
    long_stepper->step = dynamic_gate::full - (inputs - 1);
  } else {
    update(gate_inputs_, inputs);
  }
  // Nothing is owed and the mutex is held, so nothing else can change the word.
  gate_.try_open(gate_.read(), phase,
                 opens_itself ? dynamic_gate::unheld(phase)
                              : dynamic_gate::held(phase, inputs, has_more_changes));

  if (early == 0) return std::nullopt;
  return inputs == 0 ? gate_.read() : cut_if_quorate(phase);
}

}  // namespace lockstep::detail
