// The controls of the mock plug-in, which it exports as `mock_controls`.
#pragma once

#include <atomic>
#include <cstdint>

#include <lockstep/plugin.h>

namespace lockstep::test {

struct mock_state {
  std::atomic<std::int64_t> live_objects = 0;
  std::atomic<std::int64_t> queued_work = 0;
  std::atomic<std::int64_t> bytes_downloaded = 0;
  std::atomic<std::int64_t> pinned_bytes = 0;  ///< Of all allocations so far.
  std::atomic<std::int64_t> vendor_calls = 0;
  std::atomic<int> cpus_at_open = 0;

  /// Each call that can fail counts this down, and the one that takes it to zero fails.
  std::atomic<std::int64_t> calls_until_failure = 0;
  std::atomic<lockstep_status> failure = LOCKSTEP_FAILED;
};

}  // namespace lockstep::test
