#include "interrupts.hpp"

#include <unistd.h>

namespace lockstep::python {

released_gil::~released_gil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // Before 3.14, Python ends such a thread with pthread_exit, which cannot unwind a destructor.
    // It waits for the process to end instead, as it does in later versions.
    while (true) pause();
  }
}

bool handles_signals() noexcept { return gettid() == getpid(); }

void check_signals() {
  if (!handles_signals()) return;
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace lockstep::python
