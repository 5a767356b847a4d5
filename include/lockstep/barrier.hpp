#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include <lockstep/barrier_options.hpp>
#include <lockstep/broken_barrier.hpp>
#include <lockstep/detail/anonymous_barrier.hpp>

namespace lockstep {
namespace detail {
struct no_completion {
  void operator()() const noexcept {}
};
}  // namespace detail

/// A drop-in for `std::barrier`, with timed waits and `abort`. Any threads may use it. With more
/// than eight participants on more than eight CPUs, arrivals combine in the machine's domain tree.
///
/// Everything that a participant did before arriving happens before the completion function, which
/// happens before every wait for that phase returns. The last thread to arrive runs the completion
/// function; if that throws, the exception reaches that thread and the barrier breaks.
///
/// Every function but `abort` throws `broken_barrier` once the barrier is broken. A task of a
/// superstep may arrive but not wait, because tasks need not run at the same time.
///
/// The first thread to return from a phase may destroy the barrier: the destructor waits for the
/// calls that arrived in that phase, and breaks any phase that is still open.
template <class Completion = detail::no_completion>
class barrier {
 public:
  /// Names the phase in which an arrival was counted.
  class arrival_token {
   public:
    arrival_token(arrival_token&&) noexcept = default;
    arrival_token& operator=(arrival_token&&) noexcept = default;

   private:
    friend barrier;
    explicit arrival_token(detail::phase phase) noexcept : phase_(phase) {}
    detail::phase phase_;
  };

  static constexpr std::ptrdiff_t max() noexcept { return detail::gate::max_participants; }

  /// Throws `error` unless `0 <= expected <= max()`.
  explicit barrier(std::ptrdiff_t expected, Completion completion = Completion(),
                   const barrier_options& options = {})
      : completion_(std::move(completion)), state_(expected, completion_step(), options) {}

  barrier(const barrier&) = delete;
  barrier& operator=(const barrier&) = delete;

  /// Counts `update` arrivals without blocking. Throws `error` unless `update` is from one to the
  /// number of participants; more than the phase still needs breaks the barrier.
  [[nodiscard]] arrival_token arrive(std::ptrdiff_t update = 1) {
    return arrival_token(state_.arrive(update));
  }

  /// Blocks until the token's phase has ended.
  void wait(arrival_token&& token) const { state_.wait(token.phase_, detail::never); }

  void arrive_and_wait() { state_.arrive_and_wait(detail::never); }

  /// Arrives, and lowers the number of participants for all later phases.
  void arrive_and_drop() { state_.arrive_and_drop(); }

  /// The timed waits. Running out of time breaks the barrier for everyone, and the error says how
  /// many had not arrived.
  template <class Rep, class Period>
  void wait_for(arrival_token&& token, std::chrono::duration<Rep, Period> limit) const {
    state_.wait(token.phase_, detail::deadline_after(limit));
  }
  template <class Clock, class Duration>
  void wait_until(arrival_token&& token, std::chrono::time_point<Clock, Duration> limit) const {
    state_.wait(token.phase_, detail::deadline_at(limit));
  }
  template <class Rep, class Period>
  void arrive_and_wait_for(std::chrono::duration<Rep, Period> limit) {
    state_.arrive_and_wait(detail::deadline_after(limit));
  }

  /// Breaks the barrier and wakes its waiters, whose errors quote `why`. Any thread may call it.
  void abort(std::string_view why = {}) { state_.abort(why); }

 private:
  function_ref<void()> completion_step() noexcept {
    if constexpr (std::is_same_v<Completion, detail::no_completion>) {
      return {};
    } else {
      return completion_;
    }
  }

  Completion completion_;
  mutable detail::anonymous_barrier state_;
};

}  // namespace lockstep
