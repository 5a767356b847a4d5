#include <lockstep/version.hpp>

#include "bindings.hpp"

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own signature
NB_MODULE(_native, module) {
  using namespace lockstep::python;
  // A daemon thread may rightly hold our objects when the interpreter ends.
  nb::set_leak_warnings(false);
  module.attr("version") = nanobind::str(lockstep::version().data(), lockstep::version().size());
  bind_errors(module);
  bind_computation(module);
  bind_barriers(module);
  bind_collective_calls(module);
  bind_process_groups(module);
  bind_graphs(module);
  bind_graph_algorithms(module);
  bind_environments(module);
  bind_policies(module);
  bind_training(module);
}
