#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../collect/parsed_edges.hpp"
#include "block_report.hpp"
#include "input/table/row.hpp"
#include "row_layout.hpp"

namespace lockstep::graph::readers {

/// Turns blocks of rows into edges. One parser serves many blocks, one after another.
class block_parser {
 public:
  /// `text` must be followed by `text_blocks::padding`. An edge past `most_edges` is a fault.
  block_report parse(std::string_view text, const row_layout& layout,
                     std::uint64_t most_edges = std::numeric_limits<std::uint64_t>::max());

  /// Hands over the latest block's edges.
  void deliver(parsed_edges& edges);

 private:
  /// Set to the cause if the line is bad.
  using fault = std::optional<std::string>;

  fault read_line(std::string_view line);
  bool skip_line(std::string_view text);
  fault read_indexed_edge(std::string_view line);
  fault read_named_edge(std::string_view line);
  fault read_weight(std::string_view line);
  fault check_columns(std::string_view line);
  void add_numbered(edge ends);
  void add_name(std::string_view prefix, std::string_view name);
  void note_odd_name(std::string_view name);
  void note_direction(std::string_view word);

  const row_layout* layout_ = nullptr;
  block_report report_;
  row fields_;
  double weight_ = 1;

  // Edges between indexes, or between names that are numbers below 2^32.
  std::vector<edge> numbered_;
  std::vector<double> numbered_weights_;
  std::size_t numbered_count_ = 0;
  name_pairs named_;
  std::vector<double> named_weights_;
};

}  // namespace lockstep::graph::readers
