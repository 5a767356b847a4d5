#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <lockstep/graph/load.hpp>

#include "row.hpp"

namespace lockstep::graph {

/// Something to tell the user about a line, or about the whole file if `line` is 0.
struct remark {
  std::uint64_t line = 0;
  std::string text;
};

/// What a file's first lines say about the rows of edges that follow them.
struct file_format {
  /// The comments and headers before the first edge.
  std::size_t preamble_bytes = 0;
  std::uint64_t preamble_lines = 0;

  char separator = row::tabs_or_spaces;
  /// Whether the first row has tabs or marks between its columns, so that names may hold spaces.
  bool delimited = false;
  std::size_t columns = 2;
  std::size_t from_column = 0;
  std::size_t to_column = 1;
  /// The row of column names, which files joined end to end repeat.
  std::string header;

  graph::direction direction = graph::direction::directed;
  /// The two columns name vertices of different sets.
  bool bipartite = false;
  /// Set for a matrix, whose rows hold indexes from 1 to this rather than names.
  std::optional<std::uint64_t> matrix_size;

  /// Binding in a matrix, and a hint in an edge list.
  std::optional<std::uint64_t> declared_edges;
  std::uint64_t declaring_line = 0;
  /// The first row's first and last numbers, in case it turns out to count vertices and edges.
  std::optional<std::pair<std::uint64_t, std::uint64_t>> possible_counts;

  std::vector<remark> warnings;
};

/// The first lines of a file, from which its format is recognised.
class file_head {
 public:
  struct line {
    std::string_view text;  ///< trimmed
    std::string_view raw;
    std::uint64_t number;
    std::size_t start;
    std::size_t stop;  ///< where the next line starts
  };

  file_head(std::string_view whole_lines, bool whole_file);

  std::string_view text;
  bool is_whole_file;
  /// The comments before the first row.
  std::vector<line> comments;
  /// The first lines that are neither blank nor comments.
  std::vector<line> rows;
};

// Each of these throws `load_error`.

/// Nothing, unless the file has a Matrix Market banner.
std::optional<file_format> matrix_market_format(const file_head& head, const load_options& options);

/// Nearly any text passes for an edge list, so other formats must be turned away first.
void refuse_other_formats(const file_head& head, const std::filesystem::path& file);

/// Requires a row.
file_format edge_list_format(const file_head& head, const load_options& options);

file_format recognise(const file_head& head, const std::filesystem::path& file,
                      const load_options& options);

}  // namespace lockstep::graph
