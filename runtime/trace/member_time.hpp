#pragma once

#include <cstdint>
#include <utility>

#include "trace/crossing.hpp"

namespace lockstep::detail::tracing {

/// How long spawned members' fibers have run on the calling thread. The ranks' stopwatches stand
/// still meanwhile, but the worker is computing.
class member_time {
 public:
  /// Call when any fiber starts or goes on, and when it waits or ends.
  static void start() noexcept {
    if (is_on() && this_thread.label >= ranks_in_run && this_thread.label != SIZE_MAX)
      since = now();
  }
  static void stop() noexcept {
    if (since != 0) total += now() - std::exchange(since, 0);
  }

  /// All since the last call.
  static ticks take() noexcept { return std::exchange(total, 0); }

  class pause {
   public:
    pause() noexcept { stop(); }
    ~pause() { start(); }
    pause(const pause&) = delete;
    pause& operator=(const pause&) = delete;
  };

 private:
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local ticks since = 0;
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local ticks total = 0;
};

}  // namespace lockstep::detail::tracing
