// What a trace hears of a dynamic barrier.

#include "sync/dynamic_core.hpp"
#include "trace/crossing.hpp"

namespace lockstep::detail {

std::uint32_t dynamic_core::trace_id() noexcept {
  return traced_.id([] {
    return tracing::description{.kind = tracing::series_kind::dynamic_barrier,
                                .name = "dynamic_barrier",
                                .stages = {"phase"}};
  });
}

// One that came too late was recorded as absent when its phase was cut short.
arrival dynamic_core::arrive_traced(dynamic_seat& seat) {
  const tracing::crossing timed(trace_id(), tracing::member_named(seat.name));
  const arrival mine = arrive(seat);
  if (mine.took_part()) timed.end(tracing::record::deed::arrival, mine.phase);
  return mine;
}

arrival dynamic_core::arrive_and_wait_traced(dynamic_seat& seat) {
  using deed = tracing::record::deed;
  const tracing::crossing timed(trace_id(), tracing::member_named(seat.name));
  const arrival mine = arrive_and_wait(seat);
  timed.end(mine.took_part() ? deed::visit : deed::wait, seat.due - 1);
  return mine;
}

bool dynamic_core::wait_traced(dynamic_seat& seat, deadline until) {
  const tracing::crossing timed(trace_id(), tracing::member_named(seat.name));
  const bool has_begun = wait(seat, until);
  timed.end(tracing::record::deed::wait, seat.due - 1);
  return has_begun;
}

// `counts` says whether the change settles the member's part in the phase, or starts it.
void dynamic_core::trace_change(tracing::mark_kind change, const dynamic_seat& seat,
                                std::uint64_t phase, bool counts) noexcept {
  using deed = tracing::record::deed;
  if (counts) {
    const tracing::crossing timed(trace_id(), tracing::member_named(seat.name));
    const deed otherwise = change == tracing::mark_kind::leave ? deed::arrival : deed::absence;
    timed.end(change == tracing::mark_kind::join ? deed::entry : otherwise, phase);
  }
  tracing::mark(trace_id(), change, seat.name, phase);
}

}  // namespace lockstep::detail
