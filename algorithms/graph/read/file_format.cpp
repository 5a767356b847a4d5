#include "file_format.hpp"

namespace lockstep::graph {

file_head::file_head(std::string_view whole_lines, bool whole_file)
    : text(whole_lines), is_whole_file(whole_file) {
  constexpr std::size_t sampled_rows = 256;
  std::string_view rest = text;
  for (std::uint64_t number = 1; !rest.empty() && rows.size() < sampled_rows; ++number) {
    const std::size_t start = text.size() - rest.size();
    const std::string_view raw = take_line(rest);
    const line next = {trimmed(raw), raw, number, start, text.size() - rest.size()};
    if (is_empty_row(next.text)) continue;
    if (!is_comment(next.text)) {
      rows.push_back(next);
    } else if (rows.empty()) {
      comments.push_back(next);
    }
  }
}

file_format recognise(const file_head& head, const std::filesystem::path& file,
                      const load_options& options) {
  if (auto matrix = matrix_market_format(head, options)) return *std::move(matrix);
  if (head.rows.empty()) {
    throw load_error(!head.is_whole_file
                         ? "no edge comes within the first 2 MiB; shorten the comments"
                     : head.text.empty() ? "the file is empty"
                                         : "the file has no edges, only comments and blank lines",
                     0);
  }
  refuse_other_formats(head, file);
  return edge_list_format(head, options);
}

}  // namespace lockstep::graph
