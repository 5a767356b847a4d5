#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <new>
#include <vector>

#include "trace/destination.hpp"
#include "trace/session.hpp"
#include "trace/thread_log.hpp"

namespace lockstep::detail::tracing {

/// It is never destroyed, because threads may still be running when the process exits.
struct recorder_state {
  static recorder_state& get();

  /// With the mutex: runs `step` on the session, if one is recording.
  template <class Step>
  void with_session(const Step& step) noexcept {
    if (!is_on()) return;
    try {
      step(*current);
    } catch (const std::bad_alloc&) {
      give_up();
    }
  }
  void give_up() noexcept {
    recording.serial = 0;
    has_run_out = true;
  }

  /// With the mutex: empties every log into the session, and adds up what is complete.
  void collect() noexcept;

  std::mutex mutex;
  std::vector<std::unique_ptr<thread_log>> logs;  // by thread number, and null where that is free
  std::vector<bool> runtimes;                     // which numbers are taken

  std::unique_ptr<session> current;
  std::unique_ptr<destination> target;
  std::uint64_t serial = 0;  // of `current`, or else of the last trace
  std::uint32_t last_source = 0;
  bool is_by_hand = false;
  bool is_set_apart = false;  // from other processes' traces
  bool has_run_out = false;   // of memory
  std::atomic<bool> has_heard_environment = false;
};

}  // namespace lockstep::detail::tracing
