#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "../reading.hpp"

namespace lockstep::graph::readers {

/// What a run of rows held besides its edges. Lines count from the start of the run.
struct block_report {
  std::uint64_t bytes = 0;
  std::uint64_t lines = 0;
  std::uint64_t edges = 0;
  /// The highest vertex of an edge between numbers.
  vertex highest = 0;
  /// Whether the last line was an edge without a line ending.
  bool ends_mid_line = false;
  /// The first bad line, at which parsing stopped.
  std::optional<remark> fault;
  /// Whether its fault is to end inside quotes.
  bool ends_in_quotes = false;

  // The first of each kind of line that may have been misread.
  std::optional<remark> uneven_row;
  std::optional<remark> word_as_name;
  std::optional<remark> fraction_as_name;
  std::optional<remark> broken_name;
  std::optional<remark> edge_like_comment;
  std::optional<remark> missing_weight;
  std::optional<remark> other_direction;
  std::uint64_t rows_with_words = 0;
  std::uint64_t edge_like_comments = 0;

  /// Extends this report by that of the lines which follow.
  void append(const block_report& next) {
    for (const auto kind : {&block_report::fault, &block_report::uneven_row,
                            &block_report::word_as_name, &block_report::fraction_as_name,
                            &block_report::broken_name, &block_report::edge_like_comment,
                            &block_report::missing_weight, &block_report::other_direction}) {
      const std::optional<remark>& theirs = next.*kind;
      if (theirs && !(this->*kind)) this->*kind = remark{lines + theirs->line, theirs->text};
    }
    bytes += next.bytes;
    lines += next.lines;
    edges += next.edges;
    rows_with_words += next.rows_with_words;
    edge_like_comments += next.edge_like_comments;
    highest = std::max(highest, next.highest);
    ends_mid_line = ends_mid_line || next.ends_mid_line;
    ends_in_quotes = next.ends_in_quotes;
  }
};

}  // namespace lockstep::graph::readers
