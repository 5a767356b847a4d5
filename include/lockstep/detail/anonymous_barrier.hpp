#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/detail/barrier_core.hpp>

namespace lockstep::detail {

/// `barrier<Completion>` without the type of its completion function.
class anonymous_barrier {
 public:
  anonymous_barrier(std::ptrdiff_t expected, function_ref<void()> completion,
                    const barrier_options& options);

  phase arrive(std::ptrdiff_t update);
  void arrive_and_drop();
  void abort(std::string_view why) { core_.abort(why); }

  void wait(phase awaited, deadline until) {
    if (tracing::is_on()) [[unlikely]] {
      return wait_traced(awaited, until);
    }
    wait_untraced(awaited, until);
  }

  void arrive_and_wait(deadline until) {
    if (tracing::is_on()) [[unlikely]] {
      return cross_traced(until);
    }
    cross_untraced(until);
  }

  void wait_untraced(phase awaited, deadline until) {
    const auto visit = core_.seats().enter();
    core_.refuse_tasks();
    core_.wait(awaited, until);
    core_.offer_turn_if_alone();
  }

  phase cross_untraced(deadline until) {
    const auto visit = core_.seats().enter();
    core_.refuse_tasks();
    const auto ticket = count_in(visit.place(), 1);
    if (!ticket.is_over) core_.wait(ticket.phase, until);
    core_.offer_turn_if_alone();
    return ticket.phase;
  }

 private:
  void wait_traced(phase awaited, deadline until);
  void cross_traced(deadline until);

  barrier_core::ticket count_in(occupancy::seat& seat, std::uint32_t count) {
    if (core_.tree() != nullptr) return count_in_tree(seat, count);
    return core_.arrive_at_gate(core_.pace().arrivals(count));
  }
  barrier_core::ticket count_in_tree(occupancy::seat& seat, std::uint32_t count);

  barrier_core core_;
};

}  // namespace lockstep::detail
