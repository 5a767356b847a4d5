#include "requirements.hpp"

#include <cmath>
#include <sstream>
#include <string>

#include <lockstep/error.hpp>

namespace lockstep::graph {

void require_plain_weights(const csr_graph& graph, std::string_view algorithm) {
  const auto is_plain = [](double weight) { return weight >= 0 && std::isfinite(weight); };
  if (is_plain(graph.weight_summary().min) && is_plain(graph.weight_summary().max)) return;

  const adjacency& out = graph.out();
  for (vertex v = 0; v < graph.vertex_count(); ++v) {
    for (std::size_t arc : out.arcs(v)) {
      if (is_plain(out.weights()[arc])) continue;
      std::ostringstream message;
      message << algorithm << " needs finite weights that are not negative, but the edge from "
              << graph.name(v) << " to " << graph.name(out.targets()[arc]) << " weighs "
              << out.weights()[arc];
      throw error(message.str());
    }
  }
}

void require_vertex(const csr_graph& graph, vertex v, std::string_view role) {
  if (v < graph.vertex_count()) return;
  throw error(std::string(role) + " is vertex " + std::to_string(v) + ", but the graph has only " +
              std::to_string(graph.vertex_count()) + " vertices, numbered from 0");
}

}  // namespace lockstep::graph
