#include "interrupts.hpp"

#include <unistd.h>

namespace lockstep::python {

released_gil::~released_gil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    park_thread();
  }
}

void park_thread() noexcept {
  while (true) pause();
}

bool handles_signals() noexcept { return gettid() == getpid(); }

void check_signals() {
  if (!handles_signals()) return;
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace lockstep::python
