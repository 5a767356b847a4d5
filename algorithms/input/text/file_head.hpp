#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "../bytes/byte_stream.hpp"

namespace lockstep::input {

/// A copy of the start of a text, from which its format is recognised and its header is read.
class file_head {
 public:
  struct line {
    std::string_view text;  ///< trimmed
    std::string_view raw;
    std::uint64_t number;
    std::size_t start;
    std::size_t stop;  ///< where the next line starts
  };

  /// Leaves the stream unread.
  explicit file_head(byte_stream& stream);
  file_head(const file_head&) = delete;
  file_head& operator=(const file_head&) = delete;

  /// Throws `load_error` unless there is a row.
  const line& first_row() const;

  /// Up to `limits::head` bytes.
  std::string bytes;
  bool is_whole_file;
  /// The same, without a last line that may go on.
  std::string_view text;
  /// The comments before the first row.
  std::vector<line> comments;
  /// The first lines that are neither blank nor comments.
  std::vector<line> rows;
};

using sampled_rows = std::span<const file_head::line>;

}  // namespace lockstep::input
