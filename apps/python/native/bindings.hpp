// The areas of lockstep._native, each in a source file of its name. The module is private: the
// package's Python files check arguments, and give it its public shape and its documentation.
#pragma once

#include <nanobind/nanobind.h>

namespace lockstep::python {

namespace nb = nanobind;

void bind_errors(nb::module_& module);

}  // namespace lockstep::python
