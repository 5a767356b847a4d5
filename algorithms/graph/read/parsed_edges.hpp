#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "../graph_builder.hpp"
#include "name_table.hpp"

namespace lockstep::graph {

/// Collects a file's edges as the workers parse them, in no particular order, then numbers their
/// vertices and builds the graph.
class parsed_edges {
 public:
  explicit parsed_edges(runtime& rt) : rt_(rt) {}

  /// Makes room for this many more edges. Room that goes unused costs no memory.
  void reserve(std::size_t count);
  /// Several threads may call this at once.
  void add(std::span<const edge> numbered, name_pairs& named);

  const name_table& names() const { return names_; }

  /// For a matrix, whose indexes are vertices already.
  csr_graph build_matrix(std::size_t size, direction kind) &&;
  /// The vertices are the names that appeared. `highest` is the highest in a numbered edge.
  csr_graph build_named(vertex highest, direction kind) &&;

 private:
  using piece_list = std::vector<std::span<edge>>;

  std::span<edge> allocate(std::size_t count, piece_list& list);
  csr_graph build_from_numbers(vertex highest, direction kind);
  void turn_numbers_into_names();
  template <class Map>
  void relabel(const piece_list& pieces, Map map);
  csr_graph build(std::size_t vertex_count, direction kind, vertex_names names);

  runtime& rt_;
  name_table names_;

  std::mutex mutex_;
  std::vector<numa_array<edge>> slabs_;
  std::span<edge> room_;
  piece_list numbered_;
  piece_list named_;  // whose ends are tickets from `names_`
};

}  // namespace lockstep::graph
