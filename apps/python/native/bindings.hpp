// The areas of lockstep._native, each in a source file of its name. The module is private: the
// package's Python files check arguments, and give it its public shape and its documentation.
#pragma once

#include <nanobind/nanobind.h>

namespace lockstep::python {

namespace nb = nanobind;

void bind_errors(nb::module_& module);
void bind_computation(nb::module_& module);
void bind_barriers(nb::module_& module);
void bind_collective_calls(nb::module_& module);
void bind_process_groups(nb::module_& module);
void bind_graphs(nb::module_& module);
void bind_graph_algorithms(nb::module_& module);
void bind_environments(nb::module_& module);
void bind_policies(nb::module_& module);
void bind_training(nb::module_& module);

}  // namespace lockstep::python
