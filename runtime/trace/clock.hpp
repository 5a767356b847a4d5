#pragma once

#include <atomic>

#include <lockstep/detail/tracing.hpp>

namespace lockstep::detail::tracing {

/// Set before a trace starts, if the kernel itself trusts the cycle counter to agree on all cores.
extern constinit std::atomic<bool> counts_cycles;

void choose_clock();

inline ticks now() noexcept {
#ifdef __x86_64__
  if (counts_cycles) [[likely]] {
    return static_cast<ticks>(__builtin_ia32_rdtsc());
  }
#endif
  return clock::now().time_since_epoch().count();
}

/// Both clocks at one moment. Two of these give the length of a tick.
struct clock_reading {
  static clock_reading take() noexcept;

  ticks counted = 0;
  clock::time_point time;
};

/// A stopwatch for the running fiber's own code. Only differences of its readings mean anything.
/// Whatever may switch fibers stops it, and starts it again from the reading that it kept.
class stopwatch {
 public:
  static ticks read(ticks time) noexcept { return time - zero; }
  static void resume(ticks reading, ticks time) noexcept { zero = time - reading; }

 private:
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local ticks zero = 0;
};

/// Keeps its lifetime out of the running fiber's compute.
class interlude {
 public:
  interlude() noexcept : is_timed_(is_on()), reading_(is_timed_ ? stopwatch::read(now()) : 0) {}
  ~interlude() {
    if (is_timed_) stopwatch::resume(reading_, now());
  }
  interlude(const interlude&) = delete;
  interlude& operator=(const interlude&) = delete;

 private:
  bool is_timed_;
  ticks reading_;
};

}  // namespace lockstep::detail::tracing
