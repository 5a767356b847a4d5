// All that the inline paths know of tracing.
#pragma once

#include <atomic>
#include <cstdint>

#include <lockstep/detail/wait.hpp>

namespace lockstep::detail::tracing {

/// A reading of the trace's clock, or a difference of two.
using ticks = std::int64_t;

struct alignas(line_pair) main_switch {
  /// Counts traces from 1, and is zero while none is recording.
  std::atomic<std::uint64_t> serial = 0;
};

extern constinit main_switch recording;

/// Relaxed: whoever sees it on goes through the recorder's mutex before its first record.
inline bool is_on() noexcept { return recording.serial.load(std::memory_order_relaxed) != 0; }

}  // namespace lockstep::detail::tracing
