#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <lockstep/graph/load.hpp>

#include "../fields.hpp"
#include "input/table/row.hpp"
#include "input/text/file_head.hpp"
#include "input/text/quoted_lines.hpp"

namespace lockstep::graph::readers {

/// What a file's first lines say about the rows that follow them, each of which is one edge.
struct row_layout {
  graph::format format = graph::format::edge_list;

  /// The comments and headers before the first edge.
  std::size_t preamble_bytes = 0;
  std::uint64_t preamble_lines = 0;

  char separator = row::tabs_or_spaces;
  /// Whether the first row has tabs or marks between its columns, so that names may hold spaces.
  bool delimited = false;
  /// In DIMACS, the letter in the first column of every edge.
  char tag = 0;
  std::size_t columns = 2;
  /// In a list of vertices, the two are the same.
  std::size_t from_column = 0;
  std::size_t to_column = 1;
  /// The row of column names, which files joined end to end repeat.
  std::string header;

  /// Whether weights are to be read: from a NetworkX dictionary if there is a key, or else from
  /// the column.
  bool weighted = false;
  std::string weight_key;
  std::size_t weight_column = 2;
  weight_rules weights;
  /// Whether a row without a weight is refused, rather than given the weight 1.
  bool weights_are_required = false;

  graph::direction direction = graph::direction::directed;
  /// Gephi's column of "Directed" and "Undirected".
  std::optional<std::size_t> direction_column;
  /// The two columns name vertices of different sets.
  bool bipartite = false;
  /// Set if rows hold indexes from 1 to this rather than names.
  std::optional<std::uint64_t> vertex_count;

  std::optional<std::uint64_t> declared_edges;
  std::uint64_t declaring_line = 0;
  /// Whether there must be exactly that many rows. Otherwise it is a hint.
  bool count_is_binding = false;

  void start_after(const file_head::line& line) {
    preamble_bytes = line.stop;
    preamble_lines = line.number + hidden_breaks_in(line.raw);
  }
  /// How many rows can start within so many bytes.
  std::size_t most_rows_in(std::size_t bytes) const {
    return bytes / (from_column == to_column ? 2 : 4) + 1;
  }
};

}  // namespace lockstep::graph::readers
