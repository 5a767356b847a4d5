// What algorithms ask of their arguments.
#pragma once

#include <string_view>

#include <lockstep/graph/csr_graph.hpp>

namespace lockstep::graph {

/// Throws `error`, naming `algorithm` and the first such edge, for a negative or non-finite weight.
void require_plain_weights(const csr_graph& graph, std::string_view algorithm);

/// Throws `error` unless the graph has this vertex. `role` is what the caller calls it.
void require_vertex(const csr_graph& graph, vertex v, std::string_view role);

}  // namespace lockstep::graph
