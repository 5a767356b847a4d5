#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "listed_graph.hpp"
#include "name_table.hpp"

namespace lockstep::graph::readers {

/// What GML and GraphML share: nodes that are declared with an id, before or after the edges that
/// use it, and edges whose weight is one of their attributes.
class attributed_graph {
 public:
  explicit attributed_graph(reading& in) : in_(in), graph_(in) {}

  struct edge_record {
    std::string source;
    std::string target;
    std::optional<direction> kind;
    std::string weight;
    std::uint64_t line = 0;
  };

  /// Returns the node's key. Throws if the id is empty or taken.
  vertex add_node(std::string_view id, std::uint64_t line);
  void add_label(vertex key, std::string_view label, std::uint64_t line) {
    graph_.add_label(key, label, line);
  }
  /// Whether this attribute of an edge is, as far as is known, its weight.
  bool is_weight_attribute(std::string_view name);
  void add_edge(const edge_record& record);
  void note_text(std::uint64_t bytes, std::uint64_t line) { graph_.note_text(bytes, line); }

  csr_graph build(direction graph_direction) &&;

 private:
  struct node {
    std::uint64_t line = 0;  ///< Where it was declared, or else first used.
    bool declared = false;
  };

  vertex key_of(std::string_view id, std::uint64_t line);
  void voice_doubts(const name_table::numbering& order);

  reading& in_;
  listed_graph graph_;
  name_table ids_;
  std::vector<node> nodes_;  // by key
  std::string weight_attribute_;
  std::vector<std::string> other_attributes_;
};

}  // namespace lockstep::graph::readers
