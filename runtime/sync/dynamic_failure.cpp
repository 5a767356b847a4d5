// What a dynamic barrier says when it stalls or breaks.

#include <algorithm>
#include <exception>
#include <utility>

#include "sync/dynamic_core.hpp"

namespace lockstep::detail {

// This and `describe` need the mutex.
std::vector<std::string_view> dynamic_core::absentees(std::uint64_t phase) const {
  std::vector<std::string_view> missing;
  for (const auto& [name, seat] : roster_) {
    if (seat->unsettled.load() == phase) missing.push_back(name);
  }
  return missing;
}

std::string dynamic_core::describe(std::span<const std::string_view> missing) const {
  constexpr std::size_t most_names = 12;
  if (roster_.empty()) return "there were no members";
  if (missing.empty()) return "everyone had arrived";
  std::string text = missing.size() == 1 ? "member" : "members";
  for (std::size_t at = 0; at < std::min(missing.size(), most_names); ++at) {
    text.append(at == 0 ? " \"" : ", \"").append(missing[at]).append("\"");
  }
  if (missing.size() > most_names) {
    text += " and " + std::to_string(missing.size() - most_names) + " more";
  }
  return text + " had not arrived";
}

void dynamic_core::report_stall() {
  std::unique_lock lock(mutex_);
  const std::uint64_t now = gate_.phase_of(gate_.mark_changed());
  if (std::exchange(stalled_phase_, now) == now) return;
  const std::vector<std::string_view> missing = absentees(now);
  std::string message =
      "in phase " + std::to_string(now) + " of a dynamic_barrier, " + describe(missing);
  if (missing.empty() && !roster_.empty()) message += ", but the completion had not returned";
  lock.unlock();
  stalls_.report({.message = std::move(message), .missing = {}});
}

// The phase is pinned before it breaks, so either every member finishes it or none does.
void dynamic_core::break_phase(broken_barrier::reason cause, std::string_view why) {
  std::unique_lock lock(mutex_);
  if (failure_) return;
  const std::uint64_t now = gate_.phase_of(gate_.mark_changed());
  const std::vector<std::string_view> missing = absentees(now);
  failure_.emplace("the dynamic_barrier broke in phase " + std::to_string(now) + " (" +
                       describe(missing) + "): " + std::string(why),
                   cause, missing.size(), std::vector<std::size_t>());
  if (tracing::is_on())
    tracing::mark(trace_id(), tracing::mark_kind::failure, failure_->what(), now);
  gate_.mark_broken();
  lock.unlock();
  asleep_.wake_all();
}

void dynamic_core::throw_broken() {
  const std::lock_guard lock(mutex_);
  if (failure_) throw broken_barrier(*failure_);
  std::terminate();  // not reached: the failure is set before the gate breaks
}

void dynamic_core::refuse_task() {
  throw error(
      "a task waited at a dynamic_barrier, but tasks may run one after another; order them with "
      "`after`, or use ranks");
}

void dynamic_core::abort(std::string_view why) {
  break_phase(broken_barrier::reason::aborted,
              why.empty() ? "it was aborted" : "it was aborted: " + std::string(why));
}

}  // namespace lockstep::detail
