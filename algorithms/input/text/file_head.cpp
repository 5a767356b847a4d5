#include "file_head.hpp"

#include <lockstep/load_error.hpp>

#include "../limits.hpp"
#include "quoted_lines.hpp"
#include "text_blocks.hpp"
#include "words.hpp"

namespace lockstep::input {

file_head::file_head(byte_stream& stream)
    : bytes(stream.peek(limits::head)),
      is_whole_file(bytes.size() < limits::head && !stream.failure()),
      text(bytes) {
  if (!is_whole_file && complete_lines(text) > 0) text = text.substr(0, complete_lines(text));

  constexpr std::size_t most_rows = 256;
  std::string_view rest = text;
  for (std::uint64_t number = 1; !rest.empty() && rows.size() < most_rows; ++number) {
    const std::size_t start = text.size() - rest.size();
    const std::string_view raw = take_line(rest);
    const line next = {trimmed(raw), raw, number, start, text.size() - rest.size()};
    number += hidden_breaks_in(raw);
    if (is_empty_row(next.text)) continue;
    if (!is_comment(next.text)) {
      rows.push_back(next);
    } else if (rows.empty()) {
      comments.push_back(next);
    }
  }
}

const file_head::line& file_head::first_row() const {
  if (!rows.empty()) return rows.front();
  if (!is_whole_file) {
    throw load_error(
        "no row comes within the first " + limits::spelled(limits::head) + "; shorten the comments",
        0);
  }
  throw load_error(
      text.empty() ? "the file is empty" : "the file has no data, only comments and blank lines",
      0);
}

}  // namespace lockstep::input
