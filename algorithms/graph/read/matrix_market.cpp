// %%MatrixMarket matrix coordinate FIELD SYMMETRY
// ROWS COLUMNS ENTRIES
// I J [VALUE]

#include <algorithm>

#include "../size_limit.hpp"
#include "file_format.hpp"

namespace lockstep::graph {
namespace {

/// The Network Repository writes one % where the standard has two.
std::string banner_words(std::string_view comment) {
  return lower_case(
      trimmed(comment.substr(std::min(comment.find_first_not_of('%'), comment.size()))));
}

bool is_banner(const file_head::line& comment) {
  const std::string words = banner_words(comment.text);
  return words.starts_with("matrixmarket") &&
         (comment.text.starts_with("%%") || words.find("matrix", 1) != std::string::npos);
}

void read_banner(const file_head::line& banner, file_format& format) {
  const std::string text = banner_words(banner.text);
  row words;
  if (const auto problem = words.split(text, ' ')) throw load_error(*problem, banner.number);
  const std::string_view field = words[3];
  const std::string_view symmetry = words[4];

  if (words[2] == "array") {
    throw load_error("this Matrix Market file holds a dense array; save it in coordinate form",
                     banner.number);
  }
  if (words[1] != "matrix" || words[2] != "coordinate" || words.size() < 5) {
    throw load_error("the banner should read '%%MatrixMarket matrix coordinate FIELD SYMMETRY'",
                     banner.number);
  }

  if (field == "real" || field == "double" || field.ends_with("integer")) {
    format.columns = 3;
  } else if (field == "complex") {
    format.columns = 4;
  } else if (field != "pattern") {
    throw load_error("the banner's field is " + cited(field) +
                         "; it should be pattern, integer, real or complex",
                     banner.number);
  }

  if (symmetry == "symmetric" || symmetry == "skew-symmetric" || symmetry == "hermitian") {
    format.direction = direction::undirected;
  } else if (symmetry != "general") {
    throw load_error("the banner's symmetry is " + cited(symmetry) +
                         "; it should be general, symmetric, skew-symmetric or hermitian",
                     banner.number);
  }
}

void read_size(const file_head::line& line, file_format& format) {
  row sizes;
  if (const auto problem = sizes.split(line.raw, ' ')) throw load_error(*problem, line.number);
  const auto rows = to_integer(sizes[0]);
  const auto columns = to_integer(sizes[1]);
  const auto entries = to_integer(sizes[2]);
  if (!rows || !columns || !entries || sizes.size() != 3) {
    throw load_error(
        "expected the matrix's size as 'ROWS COLUMNS ENTRIES', but found " + cited(line.text),
        line.number);
  }
  if (*rows != *columns) {
    throw load_error("the matrix has " + std::to_string(*rows) + " rows and " +
                         std::to_string(*columns) + " columns, but a graph's matrix must be square",
                     line.number);
  }
  if (const auto reason = why_too_large(*rows, *entries)) {
    throw load_error("the declared size is too large: " + *reason, line.number);
  }
  format.matrix_size = rows;
  format.declared_edges = entries;
  format.declaring_line = format.preamble_lines = line.number;
  format.preamble_bytes = line.stop;
}

}  // namespace

std::optional<file_format> matrix_market_format(const file_head& head,
                                                const load_options& options) {
  const auto banner = std::find_if(head.comments.begin(), head.comments.end(), is_banner);
  if (banner == head.comments.end()) return std::nullopt;

  file_format format;
  format.separator = ' ';
  read_banner(*banner, format);
  if (head.rows.empty()) {
    throw load_error("the line 'ROWS COLUMNS ENTRIES' should follow; the file is cut short",
                     head.comments.back().number);
  }
  read_size(head.rows.front(), format);

  if (format.direction == direction::undirected && options.direction == direction::directed) {
    format.warnings.push_back({banner->number,
                               "a symmetric matrix lists each pair once, so read as directed, each "
                               "edge leads only from its row to its column"});
  }
  return format;
}

}  // namespace lockstep::graph
