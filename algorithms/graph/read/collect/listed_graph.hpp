#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "../../vertex_names.hpp"
#include "../fields.hpp"
#include "../reading.hpp"

namespace lockstep::graph::readers {

/// Collects a graph from a reader that works alone, in a format where each edge has its own
/// direction and perhaps a weight. The reader knows vertices by keys of its choosing.
class listed_graph {
 public:
  explicit listed_graph(reading& in) : in_(in), rules_(in.options()) {}

  /// Counts a vertex and its name towards the limit on memory.
  void count_vertex(std::size_t name_bytes, std::uint64_t line);
  void add_label(vertex key, std::string_view label, std::uint64_t line);
  /// Without a direction, it has the graph's. `weight` is empty if the edge has none.
  void add_edge(edge keys, std::optional<direction> kind, std::string_view weight,
                std::uint64_t line);
  /// Throws if there has been too much text since anything was added.
  void note_text(std::uint64_t bytes, std::uint64_t line) { idle_.note_text(bytes, line); }

  /// The first edge that was given the weight 1 for lack of its own, in a graph with weights.
  std::optional<std::uint64_t> line_without_weight() const;
  /// Whether any edge had a weight, be it of use or not.
  bool saw_weights() const { return in_.has_weights() || weights_are_text_; }

  /// `by_key` gives each key's vertex, or is empty if they are the same. If only some edges are
  /// directed, each of the others becomes two arcs.
  csr_graph build(std::size_t vertex_count, direction graph_direction, vertex_names names,
                  std::span<const vertex> by_key = {}) &&;

 private:
  struct label_place {
    vertex key;
    std::uint32_t length;
    std::uint64_t start;
  };

  void add_weight(std::string_view field, std::uint64_t line);
  void note_growth(std::size_t bytes, std::uint64_t line);
  direction settle_direction(direction graph_direction);
  std::optional<vertex_words> arrange_labels(std::size_t vertex_count, const vertex_names& names);

  reading& in_;
  weight_rules rules_;
  idle_watch idle_;
  graph_size size_;
  std::size_t unchecked_bytes_ = 0;

  std::vector<edge> edges_;
  std::vector<std::optional<bool>> is_directed_;
  std::vector<double> weights_;  // may end early, before edges that have none
  bool weights_are_text_ = false;
  std::optional<std::uint64_t> line_without_weight_;

  std::string label_text_;
  std::vector<label_place> labels_;
};

}  // namespace lockstep::graph::readers
