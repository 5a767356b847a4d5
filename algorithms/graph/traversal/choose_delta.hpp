#pragma once

#include <lockstep/graph/csr_graph.hpp>

namespace lockstep::graph::traversing {

/// A positive, finite bucket width for a graph whose weights are finite and not negative. It
/// depends on the graph alone.
double choose_delta(const csr_graph& graph);

}  // namespace lockstep::graph::traversing
