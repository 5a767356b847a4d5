// %%MatrixMarket matrix coordinate FIELD SYMMETRY
// ROWS COLUMNS ENTRIES
// I J [VALUE]

#include <algorithm>

#include "../fields.hpp"
#include "../rows/read_rows.hpp"
#include "formats.hpp"

namespace lockstep::graph::readers {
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

void read_banner(reading& in, const file_head::line& banner, row_layout& layout) {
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
    layout.columns = 3;
  } else if (field == "complex") {
    layout.columns = 4;
  } else if (field != "pattern") {
    throw load_error("the banner's field is " + cited(field) +
                         "; it should be pattern, integer, real or complex",
                     banner.number);
  }

  if (symmetry == "symmetric" || symmetry == "skew-symmetric" || symmetry == "hermitian") {
    layout.direction = direction::undirected;
  } else if (symmetry != "general") {
    throw load_error("the banner's symmetry is " + cited(symmetry) +
                         "; it should be general, symmetric, skew-symmetric or hermitian",
                     banner.number);
  }

  if (field == "pattern") {
    in.found_no_weights();
  } else if (field == "complex") {
    in.found_unusable_weights({banner.number, "the matrix's values are complex"});
  } else if (symmetry == "skew-symmetric" && in.options().direction != direction::directed) {
    in.found_unusable_weights({banner.number,
                               "a skew-symmetric matrix gives an edge two opposite values; pass "
                               "--directed for those listed"});
  } else {
    in.found_weights();
  }
}

void read_size(const file_head::line& line, row_layout& layout) {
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
  layout.vertex_count = rows;
  layout.declared_edges = entries;
  layout.declaring_line = line.number;
  layout.count_is_binding = true;
  layout.start_after(line);
}

}  // namespace

bool has_matrix_market_banner(const file_head& head) {
  return std::ranges::any_of(head.comments, is_banner);
}

csr_graph read_matrix_market(reading& in) {
  const file_head& head = in.head();
  const auto banner = std::ranges::find_if(head.comments, is_banner);
  if (banner == head.comments.end()) {
    throw load_error("the file should open with '%%MatrixMarket matrix coordinate FIELD SYMMETRY'",
                     head.first_row().number);
  }
  row_layout layout;
  layout.format = format::matrix_market;
  layout.separator = ' ';
  read_banner(in, *banner, layout);
  if (head.rows.empty() && head.is_whole_file) {
    throw cut_short("the line 'ROWS COLUMNS ENTRIES' should follow", head.comments.back().number);
  }
  read_size(head.first_row(), layout);
  layout.weighted = in.keeps_weights();
  layout.weights = weight_rules(in.options());

  if (layout.direction == direction::undirected && in.options().direction == direction::directed) {
    in.warn({banner->number,
             "a symmetric matrix lists each pair once, so read as directed, each "
             "edge leads only from its row to its column"});
  }
  return read_indexed_rows(in, layout);
}

}  // namespace lockstep::graph::readers
