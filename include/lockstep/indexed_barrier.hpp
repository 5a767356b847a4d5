#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include <lockstep/barrier_options.hpp>
#include <lockstep/broken_barrier.hpp>
#include <lockstep/detail/barrier_core.hpp>

namespace lockstep {

/// The interface of `sense_barrier` and `tournament_barrier`. Each participant passes its index, so
/// a timeout or a stall can say who is missing. One thread at a time acts for an index.
///
/// Ordering, the completion function, breaking and destruction are as for `barrier<>`. An index out
/// of range throws `error`; arriving twice in one phase breaks the barrier.
class indexed_barrier {
 public:
  /// Each participant has a cache line of its own, so there is a limit.
  static constexpr std::size_t max_participants = std::size_t{1} << 20;

  /// Names the participant and the phase in which it was counted.
  class arrival_token {
   public:
    arrival_token(arrival_token&&) noexcept = default;
    arrival_token& operator=(arrival_token&&) noexcept = default;

   private:
    friend indexed_barrier;
    arrival_token(std::size_t index, detail::phase phase) noexcept : index_(index), phase_(phase) {}
    std::size_t index_;
    detail::phase phase_;
  };

  std::size_t participants() const noexcept { return core_.participants(); }

  /// Counts the participant in without blocking.
  [[nodiscard]] arrival_token arrive(std::size_t index);

  /// Blocks until the token's phase has ended.
  void wait(arrival_token&& token) const { finish(token, detail::never); }

  void arrive_and_wait(std::size_t index) { cross(index, detail::never); }

  /// The timed waits. Running out of time breaks the barrier for everyone, and the error says who
  /// had not arrived.
  template <class Rep, class Period>
  void wait_for(arrival_token&& token, std::chrono::duration<Rep, Period> limit) const {
    finish(token, detail::deadline_after(limit));
  }
  template <class Clock, class Duration>
  void wait_until(arrival_token&& token, std::chrono::time_point<Clock, Duration> limit) const {
    finish(token, detail::deadline_at(limit));
  }
  template <class Rep, class Period>
  void arrive_and_wait_for(std::size_t index, std::chrono::duration<Rep, Period> limit) {
    cross(index, detail::deadline_after(limit));
  }

  /// Breaks the barrier and wakes its waiters, whose errors quote `why`. Any thread may call it.
  void abort(std::string_view why = {}) { core_.abort(why); }

 protected:
  ~indexed_barrier() = default;

 private:
  friend class sense_barrier;
  friend class tournament_barrier;
  indexed_barrier(const detail::barrier_core::design& kind, std::size_t participants,
                  std::function<void()> completion, const barrier_options& options);

  // A seat's memo is the number of phases that its holder has arrived in, with this bit set until
  // the holder has seen the last of them end. Relaxed throughout: other threads read it only to
  // name the missing.
  static constexpr std::uint32_t unconfirmed = std::uint32_t{1} << 31;

  detail::occupancy::visit enter(std::size_t index) const {
    if (index >= participants()) [[unlikely]] {
      refuse_index(index);
    }
    return {core_.seats()[index], true};
  }

  detail::barrier_core::ticket count_in(detail::occupancy::seat& seat, std::size_t index) {
    const std::uint32_t memo = seat.memo.load(std::memory_order_relaxed);
    if ((memo & unconfirmed) != 0) refuse_second_arrival(index, memo & ~unconfirmed);
    seat.memo.store((memo + 1) | unconfirmed, std::memory_order_relaxed);
    if (core_.tree() != nullptr) return count_in_tree(index);
    return core_.arrive_at_gate(core_.pace().arrivals(1));
  }

  static void confirm(detail::occupancy::seat& seat) noexcept {
    seat.memo.store(seat.memo.load(std::memory_order_relaxed) & ~unconfirmed,
                    std::memory_order_relaxed);
  }

  void cross(std::size_t index, detail::deadline until) {
    if (detail::tracing::is_on()) [[unlikely]] {
      return cross_traced(index, until);
    }
    cross_untraced(index, until);
  }

  detail::phase cross_untraced(std::size_t index, detail::deadline until) {
    const auto visit = enter(index);
    core_.refuse_tasks();
    const auto ticket = count_in(visit.place(), index);
    if (!ticket.is_over) core_.wait(ticket.phase, until);
    confirm(visit.place());
    core_.offer_turn_if_alone();
    return ticket.phase;
  }

  void cross_traced(std::size_t index, detail::deadline until);
  void finish(const arrival_token& token, detail::deadline until) const;
  detail::barrier_core::ticket count_in_tree(std::size_t index);
  void refuse_second_arrival(std::size_t index, std::uint32_t arrivals);
  [[noreturn]] void refuse_index(std::size_t index) const;

  std::function<void()> completion_;
  mutable detail::barrier_core core_;
};

}  // namespace lockstep
