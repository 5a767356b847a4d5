// Giving up the GIL, and how Ctrl-C then reaches a thread.
#pragma once

#include <chrono>

#include "bindings.hpp"

namespace lockstep::python {

/// Lets other threads run Python while it lives. Unlike nanobind's `gil_scoped_release`, it does
/// not abort the process when a daemon thread comes back to an interpreter that is ending.
class released_gil {
 public:
  released_gil() noexcept : state_(PyEval_SaveThread()) {}
  ~released_gil();
  released_gil(const released_gil&) = delete;
  released_gil& operator=(const released_gil&) = delete;

 private:
  PyThreadState* state_;
};

/// Before 3.14, Python ends such a thread with `pthread_exit`, which cannot unwind our frames. A
/// handler that catches that calls this, to wait for the process to end as later versions do.
[[noreturn]] void park_thread() noexcept;

/// How long a wait goes without looking for signals. Each look takes the GIL from other threads.
inline constexpr std::chrono::milliseconds signal_interval{20};

/// Python runs signal handlers on its main thread only.
bool handles_signals() noexcept;

/// On that thread, runs the pending handlers and throws what they raise as `nb::python_error`. It
/// takes the GIL if need be.
void check_signals();

}  // namespace lockstep::python
