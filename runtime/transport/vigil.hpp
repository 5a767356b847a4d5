#pragma once

#include <chrono>
#include <functional>
#include <string>

#include <lockstep/process_group.hpp>

#include "sync/stall_reporter.hpp"
#include "transport/transport.hpp"

namespace lockstep::detail {

/// How a process waits outside a run: it reports stalls, and calls the user's `while_waiting`.
class vigil : public lookout {
 public:
  explicit vigil(const process_group_options& options)
      : reporter_(options.stall), while_waiting_(options.while_waiting) {}

  std::chrono::nanoseconds look(const transport& waiting, std::chrono::nanoseconds waited) override;

  /// "process 0 (pid 4710) called barrier at main.cpp:12, and is waiting for process 3 (pid 4713)"
  std::string describe_wait(const transport& waiting) const;

 protected:
  ~vigil() = default;

 private:
  stall_reporter reporter_;
  wait_callback while_waiting_;
  std::chrono::nanoseconds last_look_{};
  std::chrono::nanoseconds last_call_{};
};

}  // namespace lockstep::detail
