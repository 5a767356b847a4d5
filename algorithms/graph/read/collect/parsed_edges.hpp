#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "../reading.hpp"
#include "name_table.hpp"

namespace lockstep::graph::readers {

/// Collects a file's edges as the workers parse them, in no particular order, then numbers their
/// vertices and builds the graph.
class parsed_edges {
 public:
  struct piece {
    std::span<edge> edges;
    std::span<double> weights;
    bool only_vertices = false;
  };

  explicit parsed_edges(const reading& in) : in_(in), rt_(in.rt()) {}

  /// Makes room for this many more edges. Room that goes unused costs no memory.
  void reserve(std::size_t count, bool weighted);
  /// There is a weight for each edge, or none. Several threads may call these at once.
  void add(std::span<const edge> numbered, std::span<const double> weights);
  void add(name_pairs& named, std::span<const double> weights);
  /// The edges so far serve only to name vertices.
  void keep_only_vertices();
  void clear();

  const name_table& names() const { return names_; }

  /// For edges whose ends are vertices already, which the file counts from 1.
  csr_graph build_indexed(std::size_t vertex_count, direction kind) &&;
  /// The vertices are the names that appeared. `highest` is the highest in a numbered edge.
  csr_graph build_named(vertex highest, direction kind) &&;

 private:
  using piece_list = std::vector<piece>;

  std::span<edge> allocate(std::size_t count, std::span<const double> weights, piece_list& list);
  csr_graph build_from_numbers(vertex highest, direction kind);
  void turn_numbers_into_names();
  template <class Map>
  void relabel(const piece_list& pieces, Map map);
  csr_graph build(std::size_t vertex_count, direction kind, vertex_names names);

  const reading& in_;
  runtime& rt_;
  name_table names_;

  std::mutex mutex_;
  std::vector<numa_array<edge>> slabs_;
  std::vector<numa_array<double>> weight_slabs_;
  piece room_;
  piece_list numbered_;
  piece_list named_;  // whose ends are tickets from `names_`
};

}  // namespace lockstep::graph::readers
