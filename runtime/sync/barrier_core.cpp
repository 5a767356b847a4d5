// The paths of a barrier that are not worth inlining: closing a phase, long waits and breaking.

#include <algorithm>
#include <exception>
#include <mutex>
#include <string>
#include <utility>

#include <lockstep/detail/barrier_core.hpp>

#include "sync/arrival_tree.hpp"
#include "sync/stall_reporter.hpp"
#include "trace/crossing.hpp"

namespace lockstep::detail {
namespace {

using reason = broken_barrier::reason;

std::uint32_t checked_count(const char* name, std::ptrdiff_t participants) {
  if (participants < 0 || participants > gate::max_participants) {
    throw error(std::string("a ") + name + " cannot have " + std::to_string(participants) +
                " participants");
  }
  return static_cast<std::uint32_t>(participants);
}

}  // namespace

struct barrier_core::incident {
  incident(const design& barrier_kind, const barrier_options& options)
      : kind(barrier_kind), stalls(options.stall), while_waiting(options.while_waiting) {}

  std::string describe(const absence& missing, std::uint32_t expected) const {
    if (missing.count == 0) return "everyone had arrived";
    if (!missing.indexes.empty()) {
      return name_indexes("participant", missing.indexes) + " had not arrived";
    }
    return std::to_string(missing.count) + " of " + std::to_string(expected) +
           " participants had not arrived";
  }

  design kind;
  stall_reporter stalls;
  wait_callback while_waiting;
  tracing::source traced;

  // Held from before the broken bit is set until the fields below say why.
  std::mutex mutex;
  std::optional<phase> stalled_phase;
  std::optional<phase> broken_phase;
  std::optional<broken_barrier> failure;
};

barrier_core::barrier_core(const design& kind, std::ptrdiff_t participants,
                           function_ref<void()> completion, const barrier_options& options)
    : participants_(checked_count(kind.name, participants)),
      tree_(kind.make_tree(participants_, options)),
      // A tree's drops do not pass through the gate, so its last arrival always closes.
      pace_(participants_, completion || tree_),
      crowd_(crowding_of(participants_)),
      expected_(participants_),
      seats_(participants_, kind.seating),
      completion_(completion),
      incident_(std::make_unique<incident>(kind, options)),
      gate_(pace_, participants_) {
  tracing::start_if_asked();
}

barrier_core::~barrier_core() {
  if (seats_.is_empty()) return;
  break_phase(std::nullopt, reason::aborted, "it was destroyed");
  seats_.wait_until_empty();
}

void barrier_core::close(const gate::arrival& mine) {
  if (mine.role == gate::role::refused) throw_if_broken(std::nullopt);
  if (mine.role == gate::role::surplus) misuse("there were more arrivals than participants");

  if (completion_) {
    try {
      completion_();
    } catch (const std::exception& thrown) {
      break_phase(mine.phase, reason::completion_failed,
                  std::string("the completion function threw: ") + thrown.what());
      throw;
    } catch (...) {
      break_phase(mine.phase, reason::completion_failed, "the completion function threw");
      throw;
    }
  }
  if (drops_.load() != 0) expected_ -= drops_.exchange(0);
  if (!gate_.open(mine, pace_.start(expected()))) throw_if_broken(std::nullopt);
}

void barrier_core::sleep(phase awaited, function_ref<bool()> has_moved, deadline until) {
  const light_sleeper sleeper(incident_->while_waiting);
  const auto sleep_until = [&](deadline end) { return sleeper.sleep(asleep_, has_moved, end); };
  try {
    const deadline stall_due = incident_->stalls.due();
    if (stall_due < until && !sleep_until(stall_due)) report_stall(awaited);
    if (sleep_until(until)) return;
  } catch (const std::exception& interruption) {
    // This rank will not come to the next phase, so others must not wait for it there either.
    break_phase(std::nullopt, reason::aborted, interruption.what());
    throw;
  } catch (...) {
    break_phase(std::nullopt, reason::aborted, "a wait was interrupted");
    throw;
  }
  break_phase(awaited, reason::timed_out, "a wait timed out");
}

void barrier_core::offer_turn() {
  bool was_asked = false;
  sleep(gate_.read().phase(), [&] { return std::exchange(was_asked, true); }, never);
}

void barrier_core::wait_longer(phase awaited, deadline until) {
  const auto has_moved = [&] {
    const gate::state seen = gate_.read();
    return seen.phase() != awaited || seen.is_broken();
  };
  if (!linger(has_moved, crowd_)) sleep(awaited, has_moved, until);
  if (gate_.read().is_broken()) throw_if_broken(awaited);
}

phase barrier_core::current_phase() {
  const gate::state seen = gate_.read();
  if (seen.is_broken()) throw_if_broken(std::nullopt);
  return seen.phase();
}

std::uint32_t barrier_core::trace_id() noexcept {
  return incident_->traced.id([this] {
    return tracing::description{
        .kind = tracing::series_kind::barrier,
        .name = std::string(incident_->kind.name) + " of " + std::to_string(participants_),
        .stages = {"phase"}};
  });
}

tracing::crossing barrier_core::trace_crossing(std::size_t index) noexcept {
  if (!tracing::is_on()) return {};
  if (incident_->kind.seating == occupancy::seating::by_thread) {
    return {trace_id(), tracing::calling_party()};
  }
  return {trace_id(), {tracing::party::role::index, static_cast<std::uint32_t>(index)}};
}

barrier_core::absence barrier_core::absence_in(gate::state seen) {
  absence missing;
  if (incident_->kind.seating == occupancy::seating::by_thread) {
    missing.count = tree_ ? expected() - tree_->admitted(seen.phase()) : pace_.awaited(seen.fill());
    return missing;
  }
  for (std::size_t index = 0; index < participants_; ++index) {
    const std::uint32_t arrivals = seats_[index].memo.load() & gate::max_participants;
    if (arrivals == gate::phases_before(seen.phase())) missing.indexes.push_back(index);
  }
  missing.count = missing.indexes.size();
  return missing;
}

void barrier_core::report_stall(phase awaited) {
  std::unique_lock lock(incident_->mutex);
  if (std::exchange(incident_->stalled_phase, awaited) == awaited) return;
  lock.unlock();

  const gate::state seen = gate_.read();
  absence missing = absence_in(seen);
  if (gate_.read().phase() != awaited) return;
  incident_->stalls.report({.message = "in phase " + std::to_string(gate::phases_before(awaited)) +
                                       " of a " + incident_->kind.name + ", " +
                                       incident_->describe(missing, expected()),
                            .missing = std::move(missing.indexes)});
}

// Breaking and the end of a phase race on the gate's one word, so either every participant
// finishes the phase or none does.
void barrier_core::break_phase(std::optional<phase> only, reason cause, std::string_view why) {
  const std::lock_guard lock(incident_->mutex);
  gate::state seen = gate_.read();
  std::optional<broken_barrier> failure;
  do {
    if (seen.is_broken() || (only && seen.phase() != *only)) return;
    const absence missing = absence_in(seen);
    failure.emplace(std::string("the ") + incident_->kind.name + " broke in phase " +
                        std::to_string(gate::phases_before(seen.phase())) + " (" +
                        incident_->describe(missing, expected()) + "): " + std::string(why),
                    cause, missing.count, missing.indexes);
  } while (!gate_.try_break(seen));

  incident_->broken_phase = seen.phase();
  incident_->failure = failure;
  asleep_.wake_all();
  if (tracing::is_on()) {
    tracing::mark(trace_id(), tracing::mark_kind::failure, failure->what(),
                  gate::phases_before(seen.phase()));
  }
}

// Late arrivals go on adding to a broken gate, so its phase is no longer to be trusted.
void barrier_core::throw_if_broken(std::optional<phase> only) {
  const std::lock_guard lock(incident_->mutex);
  const auto& failure = incident_->failure;
  if (failure && (!only || only == incident_->broken_phase)) throw broken_barrier(*failure);
}

void barrier_core::abort(std::string_view why) {
  const auto visit = seats_.enter_as_guest();
  break_phase(std::nullopt, reason::aborted,
              why.empty() ? "it was aborted" : "it was aborted: " + std::string(why));
}

void barrier_core::misuse(std::string_view what) {
  break_phase(std::nullopt, reason::misused, what);
  throw_if_broken(std::nullopt);
  std::terminate();  // not reached: the barrier is broken
}

}  // namespace lockstep::detail
