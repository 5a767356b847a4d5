#include "rank/sentry.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "rank/team.hpp"

namespace lockstep::detail {
namespace {

// A shorter wait is no stall, whatever the timeout.
constexpr std::chrono::nanoseconds worth_a_note = std::chrono::milliseconds(1);
constexpr std::chrono::nanoseconds between_notes = std::chrono::milliseconds(20);

// No peer can end a nap, so each is a small share of the wait so far, and never long.
constexpr int naps_per_wait = 8;
constexpr std::chrono::nanoseconds longest_nap = std::chrono::milliseconds(2);

}  // namespace

std::chrono::nanoseconds sentry::look(const transport& waiting, std::chrono::nanoseconds waited) {
  if (players_.bell().has_rung()) players_.bell().unwind();
  if (tracing::is_on() && &waiting == &gate_.wire()) {
    if (const std::vector<std::size_t> late = waiting.missing(); !late.empty()) latecomer = late[0];
  }
  if (waited >= worth_a_note && clock::now() >= next_note_) {
    next_note_ = clock::now() + between_notes;
    note_absence(waiting);
    if (waited >= chores::long_wait) players_.look_for_deadlock();
  }
  if (fibers_ == nullptr || !fibers_->has_company()) {
    return std::clamp(waited, worth_a_note, between_notes);
  }
  fibers_->nap(std::min(waited / naps_per_wait, longest_nap));
  return {};
}

// A branch that is being made numbers the processes in its own way, so then all are suspects.
void sentry::note_absence(const transport& waiting) {
  constexpr std::size_t most_named = 4;
  std::vector<std::size_t> processes;
  if (&waiting == &gate_.wire()) processes = waiting.missing();
  if (processes.empty()) {
    processes.assign(range::iterator(0), range::iterator(gate_.processes()));
    std::erase(processes, gate_.id());
  }
  ledger::absence absent{call_};
  for (std::size_t named = 0; const std::size_t process : processes) {
    for (const std::size_t member : gate_.ranks_of(process)) {
      absent.ranks.push_back(calls_.members()[member]);
    }
    if (named < most_named)
      absent.processes += (named > 0 ? ", " : "") + gate_.wire().name_of(process);
    if (named++ == most_named) absent.processes += " and more";
  }
  calls_.note(std::move(absent));
  has_noted_ = true;
}

}  // namespace lockstep::detail
