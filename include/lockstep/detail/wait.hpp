// The one way to wait: spin for a time, then yield for a time, then sleep on a futex. On a fiber,
// switch to another fiber.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <lockstep/cache_line.hpp>
#include <lockstep/function_ref.hpp>

namespace lockstep::detail {

using clock = std::chrono::steady_clock;
using deadline = clock::time_point;
inline constexpr deadline never = deadline::max();

/// Saturates, so that `duration::max()` means no limit rather than the past.
template <class Rep, class Period>
deadline deadline_after(std::chrono::duration<Rep, Period> limit) {
  constexpr std::chrono::duration<double> century = std::chrono::years(100);
  const std::chrono::duration<double> seconds = limit;
  if (!(seconds < century)) return never;
  if (seconds.count() <= 0) return clock::now();
  return clock::now() + std::chrono::ceil<clock::duration>(seconds);
}

template <class Clock, class Duration>
deadline deadline_at(std::chrono::time_point<Clock, Duration> time) {
  using seconds = std::chrono::duration<long double>;
  return deadline_after(seconds(time.time_since_epoch()) -
                        seconds(Clock::now().time_since_epoch()));
}

/// Whether the threads that wait for each other can all run at once.
enum class crowding : std::uint8_t {
  none,
  shared_cores,  ///< A spinner would hold up the thread that it waits for.
  over_quota,    ///< Even yielding would use up the time that the others need.
};

crowding crowding_of(std::size_t threads, std::size_t cpus, std::optional<double> quota);

/// On the CPUs that the program may use.
crowding crowding_of(std::size_t threads);

class wait_hook;

/// What the calling thread is doing, and what its last waits have taught it.
struct thread_state {
  bool in_task = false;
  bool has_fibers = false;  // then a waiter switches at once, and never spins
  bool has_chores = false;  // then a waiter does those rather than linger
  std::uint32_t spins_to_skip = 0;
  std::uint32_t failed_spins = 0;
  wait_hook* hook = nullptr;
  std::size_t label = SIZE_MAX;  // of the running fiber, which for a rank is its id
};

/// With the default model, a shared library would make a call for each use of a thread-local
/// variable. This one takes room from a reserve of about 1.6 KB that all libraries opened by
/// `dlopen` share, so the library's thread-local variables must stay few and small.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local thread_state this_thread;

inline bool is_body_of(std::size_t rank) noexcept {
  return this_thread.label == rank && !this_thread.in_task;
}

inline void relax_cpu() noexcept {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");  // `yield` does not pause on most Arm cores
#else
  std::atomic_signal_fence(std::memory_order_seq_cst);
#endif
}

/// Polling faster than a cache line can travel only takes the line from the thread that is writing
/// it. A pause lasts from 3 to 40 ns, depending on the CPU, so this is measured at start-up.
extern const int pauses_per_poll;

/// The threads asleep until some condition holds. One word: a flag under a count of wake-ups.
///
/// A sleeper raises the flag and then reads the condition; a waker writes the condition and then
/// reads the flag. All four must be seq_cst, so that at least one of them sees the other.
/// tests/models/sleep_wake.pml checks this protocol.
class sleepers {
 public:
  /// Call after making the condition true. With nobody asleep it is one read.
  void wake_all() noexcept {
    if (const std::uint32_t seen = word_.load(); (seen & someone_asleep) != 0) wake(seen);
  }

  /// Sleeps until `ready` or until the deadline, and says whether it was ready.
  /// In a run of ranks it lets other fibers run, on whose stacks `ready` may be called, and it
  /// throws `error` if the run fails.
  bool sleep(function_ref<bool()> ready, deadline until);

  /// The same, but it goes on waiting when the run fails.
  bool sleep_regardless(function_ref<bool()> ready, deadline until);

  /// Blocks the whole thread, for a condition that a waker of any of `all` may bring about.
  static bool block(std::span<sleepers* const> all, function_ref<bool()> ready, deadline until);

 private:
  static constexpr std::uint32_t someone_asleep = 1;
  void wake(std::uint32_t seen) noexcept;
  std::uint32_t raise_flag() noexcept;

  std::atomic<std::uint32_t> word_ = 0;
};

/// Takes over sleeping on a thread that runs ranks.
class wait_hook {
 public:
  virtual bool suspend(function_ref<bool()> ready, sleepers& asleep, deadline until,
                       bool is_interruptible) = 0;

 protected:
  ~wait_hook() = default;
};

/// The first moments of a wait, inline and without reading a clock: most waits end here.
template <class Ready>
bool glance(const Ready& ready, crowding crowd) {
  if (crowd != crowding::none || this_thread.spins_to_skip != 0 || this_thread.has_fibers)
    return false;
  for (int polls = 0; polls < 24; ++polls) {
    if (ready()) return true;
    // An SMT sibling answers within the first polls, sooner than any other core could.
    relax_cpu();
    for (int pauses = 1; polls >= 2 && pauses < pauses_per_poll; ++pauses) relax_cpu();
  }
  return false;
}

/// Spins until `ready` or for `budget`, and says whether it was ready.
bool spin_for(function_ref<bool()> ready, clock::duration budget);

/// Spins and then yields for as long as that pays, and says whether it was ready.
bool linger_regardless(function_ref<bool()> ready, crowding crowd);

/// The same, unless the thread has better things to do.
inline bool linger(function_ref<bool()> ready, crowding crowd) {
  if (this_thread.has_fibers || (this_thread.has_chores && !this_thread.in_task)) return false;
  return linger_regardless(ready, crowd);
}

/// Waits until `ready` or until the deadline, and says whether it was ready. Whoever makes it
/// ready calls `asleep.wake_all()` afterwards.
inline bool wait_until(function_ref<bool()> ready, crowding crowd, sleepers& asleep,
                       deadline until) {
  return linger(ready, crowd) || asleep.sleep(ready, until);
}

}  // namespace lockstep::detail
