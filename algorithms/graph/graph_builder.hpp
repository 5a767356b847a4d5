#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <lockstep/graph/csr_graph.hpp>

#include "row_builder.hpp"
#include "vertex_names.hpp"

namespace lockstep::graph {

/// The finished parts of a graph.
struct graph_parts {
  rows out;
  std::optional<rows> in;  ///< Set if it is directed.
  vertex_names names;
  std::optional<merging> merged_by;  ///< Set if it is weighted.
  std::uint64_t self_loops = 0;
  std::uint64_t merged_duplicates = 0;
};

/// The one way to make a `csr_graph`.
class graph_builder {
 public:
  /// Requires every edge's ends to be below `vertex_count`.
  static csr_graph build(runtime& rt, std::size_t vertex_count, edge_pieces edges, direction kind,
                         vertex_names names = {});

  /// Takes the parts unchecked.
  static csr_graph assemble(runtime& rt, graph_parts parts);
  static const graph_parts& parts_of(const csr_graph& graph) { return *graph.parts_; }
};

}  // namespace lockstep::graph
