#include <string>
#include <utility>

#include <lockstep/indexed_barrier.hpp>

#include "sync/arrival_tree.hpp"
#include "trace/crossing.hpp"

namespace lockstep {
namespace {

std::ptrdiff_t checked_count(const char* name, std::size_t participants) {
  if (participants == 0 || participants > indexed_barrier::max_participants) {
    throw error(std::string("a ") + name + " has from 1 to " +
                std::to_string(indexed_barrier::max_participants) + " participants, not " +
                std::to_string(static_cast<std::ptrdiff_t>(participants)));
  }
  return static_cast<std::ptrdiff_t>(participants);
}

}  // namespace

indexed_barrier::indexed_barrier(const detail::barrier_core::design& kind, std::size_t participants,
                                 std::function<void()> completion, const barrier_options& options)
    : completion_(std::move(completion)),
      core_(kind, checked_count(kind.name, participants),
            completion_ ? function_ref<void()>(completion_) : function_ref<void()>(), options) {}

indexed_barrier::arrival_token indexed_barrier::arrive(std::size_t index) {
  const auto visit = enter(index);
  const auto timed = core_.trace_crossing(index);
  const detail::phase counted = count_in(visit.place(), index).phase;
  timed.end(detail::tracing::record::deed::arrival, detail::gate::phases_before(counted));
  return {index, counted};
}

// It keeps the seat until the record is made, so that the barrier is not destroyed before.
void indexed_barrier::cross_traced(std::size_t index, detail::deadline until) {
  const auto visit = enter(index);
  const auto timed = core_.trace_crossing(index);
  const detail::phase crossed = cross_untraced(index, until);
  timed.end(detail::tracing::record::deed::visit, detail::gate::phases_before(crossed));
}

void indexed_barrier::finish(const arrival_token& token, detail::deadline until) const {
  const auto visit = enter(token.index_);
  core_.refuse_tasks();
  const auto timed = core_.trace_crossing(token.index_);
  core_.wait(token.phase_, until);
  timed.end(detail::tracing::record::deed::wait, detail::gate::phases_before(token.phase_));
  // The holder may have arrived again since it got this token. Relaxed: it wrote the memo itself.
  const std::uint32_t arrivals = visit.place().memo.load(std::memory_order_relaxed) & ~unconfirmed;
  if (arrivals == detail::gate::phases_before(detail::gate::next(token.phase_))) {
    confirm(visit.place());
  }
  core_.offer_turn_if_alone();
}

detail::barrier_core::ticket indexed_barrier::count_in_tree(std::size_t index) {
  const detail::phase now = core_.current_phase();
  if (!core_.tree()->arrive(index)) return {now, false};
  return core_.arrive_at_gate(core_.pace().arrivals(core_.participants()));
}

void indexed_barrier::refuse_second_arrival(std::size_t index, std::uint32_t arrivals) {
  if (detail::gate::phases_before(core_.current_phase()) != arrivals) {
    core_.misuse("participant " + std::to_string(index) + " arrived twice");
  }
}

void indexed_barrier::refuse_index(std::size_t index) const {
  throw error("there is no participant " + std::to_string(index) + " at a barrier of " +
              std::to_string(participants()) + "; indexes start at 0");
}

}  // namespace lockstep
