#include <algorithm>
#include <string>

#include <lockstep/detail/anonymous_barrier.hpp>

#include "sync/arrival_tree.hpp"
#include "topology/affinity.hpp"
#include "trace/crossing.hpp"

namespace lockstep::detail {
namespace {

// Only as many threads as there are CPUs can contend for a line, however many take part.
std::unique_ptr<arrival_tree> tree_if_many(std::size_t participants,
                                           const barrier_options& options) {
  const std::size_t cpus = options.layout ? options.layout->workers() : program_cpu_count();
  const std::size_t members = std::min(participants, cpus);
  if (members <= combining_tree::default_fan_in) return nullptr;
  const layout places = barrier_layout(members, options);
  return arrival_tree::make(combining_tree(places, members), &places);
}

}  // namespace

anonymous_barrier::anonymous_barrier(std::ptrdiff_t expected, function_ref<void()> completion,
                                     const barrier_options& options)
    : core_({"barrier", occupancy::seating::by_thread, tree_if_many}, expected, completion,
            options) {}

phase anonymous_barrier::arrive(std::ptrdiff_t update) {
  if (update < 1 || update > core_.participants()) {
    throw error("cannot count " + std::to_string(update) + " arrivals at a barrier of " +
                std::to_string(core_.participants()) + " participants");
  }
  const auto visit = core_.seats().enter();
  const tracing::crossing timed = core_.trace_crossing();
  const phase counted = count_in(visit.place(), static_cast<std::uint32_t>(update)).phase;
  timed.end(tracing::record::deed::arrival, gate::phases_before(counted));
  return counted;
}

void anonymous_barrier::arrive_and_drop() {
  const auto visit = core_.seats().enter();
  const tracing::crossing timed = core_.trace_crossing();
  core_.drop_one();
  const auto ticket = core_.tree() != nullptr ? count_in_tree(visit.place(), 1)
                                              : core_.arrive_at_gate(core_.pace().drop());
  timed.end(tracing::record::deed::arrival, gate::phases_before(ticket.phase));
}

// These keep the seat until the record is made, so that the barrier is not destroyed before.
void anonymous_barrier::wait_traced(phase awaited, deadline until) {
  const auto visit = core_.seats().enter();
  const tracing::crossing timed = core_.trace_crossing();
  wait_untraced(awaited, until);
  timed.end(tracing::record::deed::wait, gate::phases_before(awaited));
}

void anonymous_barrier::cross_traced(deadline until) {
  const auto visit = core_.seats().enter();
  const tracing::crossing timed = core_.trace_crossing();
  timed.end(tracing::record::deed::visit, gate::phases_before(cross_untraced(until)));
}

barrier_core::ticket anonymous_barrier::count_in_tree(occupancy::seat& seat, std::uint32_t count) {
  const phase now = core_.current_phase();
  const std::uint32_t expected = core_.expected();
  const auto outcome = core_.tree()->arrive_anywhere(now, expected, count, seat.memo);
  if (outcome == arrival_tree::outcome::more_to_come) return {now, false};
  if (outcome == arrival_tree::outcome::surplus) {
    core_.misuse("there were more arrivals than participants");
  }
  return core_.arrive_at_gate(core_.pace().arrivals(expected));
}

}  // namespace lockstep::detail
