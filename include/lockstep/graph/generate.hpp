#pragma once

#include <cstdint>
#include <string_view>

#include <lockstep/error.hpp>
#include <lockstep/graph/csr_graph.hpp>

namespace lockstep::graph {

struct generate_options {
  std::uint64_t seed = 0;
  graph::direction direction = graph::direction::undirected;
  /// Gives each edge a whole weight from 1 to 255.
  bool weighted = false;
};

/// The text given to `generate` is not a recipe.
class bad_recipe : public error {
 public:
  using error::error;
};

/// Makes a synthetic graph, which depends on the recipe and the options alone.
///
///   kron:S     2^S vertices and 16 x 2^S Kronecker edges, with Graph500's parameters and shuffled
///              vertices; skewed like a social network
///   uniform:S  2^S vertices and 16 x 2^S edges between vertices drawn uniformly
///   grid:N     an N x N lattice; directed edges lead right and down
///
/// Edges drawn twice are merged. Throws `bad_recipe`, or `lockstep::error` if the graph would not
/// fit in memory.
csr_graph generate(runtime& rt, std::string_view recipe, generate_options options = {});

}  // namespace lockstep::graph
