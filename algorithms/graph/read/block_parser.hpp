#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "file_format.hpp"
#include "name_table.hpp"
#include "row.hpp"

namespace lockstep::graph {

/// What a run of lines held besides its edges. Lines count from the start of the run.
struct block_report {
  std::uint64_t lines = 0;
  std::uint64_t edges = 0;
  /// The highest vertex of a `numbered` edge.
  vertex highest = 0;
  /// Whether the last line was an edge without a line ending.
  bool ends_mid_line = false;
  /// The first bad line, at which parsing stopped.
  std::optional<remark> fault;

  // The first of each kind of line that may have been misread.
  std::optional<remark> uneven_row;
  std::optional<remark> word_as_name;
  std::optional<remark> fraction_as_name;
  std::optional<remark> edge_like_comment;
  std::uint64_t rows_with_words = 0;

  /// Extends this report by that of the lines which follow.
  void append(const block_report& next);
};

/// Turns blocks of lines into edges. One parser serves many blocks, one after another.
class block_parser {
 public:
  /// How many edges can start within so many bytes.
  static constexpr std::size_t most_edges_in(std::size_t bytes) { return bytes / 4 + 1; }

  /// `text` must be followed by `text_file::padding`. An edge past `most_edges` is a fault.
  block_report parse(std::string_view text, const file_format& format,
                     std::uint64_t most_edges = std::numeric_limits<std::uint64_t>::max());

  /// The latest block's edges between numbers below 2^32, or between a matrix's indexes from 0.
  std::span<const edge> numbered() const { return {numbered_.data(), numbered_count_}; }
  /// Its other edges.
  name_pairs& named() { return named_; }

 private:
  // Each returns the cause if the line is bad.
  std::optional<std::string> read_line(std::string_view line);
  std::optional<std::string> read_matrix_entry(std::string_view line);
  std::optional<std::string> read_edge(std::string_view line);
  std::optional<std::string> check_columns(std::string_view line);
  void note_odd_name(std::string_view name);

  const file_format* format_ = nullptr;
  block_report report_;
  row fields_;
  std::vector<edge> numbered_;
  std::size_t numbered_count_ = 0;
  name_pairs named_;
};

}  // namespace lockstep::graph
