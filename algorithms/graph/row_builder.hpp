#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/graph/detail/shared_array.hpp>

namespace lockstep::graph {

/// Edges in pieces small enough to share out among the workers.
struct edge_pieces {
  struct piece {
    std::span<const edge> edges;
    std::span<const double> weights;
  };

  std::vector<piece> pieces;
  /// Set if the edges have weights.
  std::optional<merging> merged_by;
  /// What the pieces point into, if the builder may free it once it has read them.
  std::vector<numa_array<edge>> storage;
  std::vector<numa_array<double>> weight_storage;

  /// Cuts `edges` into more pieces. There is a weight for each, or none.
  void append(std::span<const edge> edges, std::span<const double> weights = {});
  std::uint64_t edge_count() const;
};

/// What an arc that was listed several times would weigh under the other rule of merging. A saved
/// graph needs it to serve every algorithm.
struct other_weight {
  std::uint64_t arc;
  double weight;
};

inline bool fits_float(double weight) {
  return std::abs(weight) <= double{std::numeric_limits<float>::max()} &&
         double{static_cast<float>(weight)} == weight;
}

/// The arrays of an `adjacency`. At most one kind of weights is present.
struct rows {
  detail::shared_array<std::uint64_t> offsets;
  detail::shared_array<vertex> targets;
  detail::shared_array<float> narrow_weights = {};
  detail::shared_array<double> wide_weights = {};
  detail::shared_array<other_weight> other_weights = {};
};

struct built_rows {
  rows lists;
  std::uint64_t self_loops;
};

/// Which arcs an edge stands for.
enum class arcs { forward, backward, both };

/// Sorts the edges into rows and merges duplicates. Frees the edges early, unless `which` is
/// `forward`, since only those rows are followed by others.
built_rows build_rows(runtime& rt, std::size_t vertices, edge_pieces& edges, arcs which);

}  // namespace lockstep::graph
