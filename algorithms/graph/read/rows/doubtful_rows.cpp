// The part of `block_parser` that notices rows which can be read, but perhaps not as they were
// meant.

#include <algorithm>

#include "../fields.hpp"
#include "block_parser.hpp"

namespace lockstep::graph::readers {

void block_parser::note_direction(std::string_view word) {
  const bool directed = layout_->direction == direction::directed;
  if (report_.other_direction || lower_case(word) != (directed ? "undirected" : "directed")) return;
  report_.other_direction = {report_.lines, "this edge is marked " + cited(word) +
                                                ", but every edge was read as " +
                                                (directed ? "directed" : "undirected") +
                                                "; pass --directed or --undirected"};
}

void block_parser::note_odd_name(std::string_view name) {
  if (report_.rows_with_words++ == 0) {
    report_.word_as_name = {
        report_.lines,
        cited(name) + " was taken as a vertex, though the names on most lines are whole numbers"};
  }
  if (layout_->delimited && fields_.split_at_spaces() && !report_.uneven_row) {
    report_.uneven_row = {report_.lines,
                          "this row has no tab, unlike the first, and was read as an edge from " +
                              cited(fields_[0]) + " to " + cited(fields_[1])};
  }
  if (!report_.fraction_as_name && is_number(name) &&
      name.find_first_of(".+") != std::string_view::npos) {
    report_.fraction_as_name = {
        report_.lines,
        cited(name) +
            " was taken as a vertex's name, which is text, so 1.0 and 1 are different vertices"};
  }
}

/// Rows of different widths are harmless when a weight or a label is optional. They are also what
/// adjacency lists look like, and names that hold the separator.
block_parser::fault block_parser::check_columns(std::string_view line) {
  constexpr std::size_t most_optional_columns = 4;  // two vertices, a weight and a time
  const std::size_t found = fields_.size();
  const auto difference = [&] {
    return cited(line) + " has " + std::to_string(found) + " columns where the first row has " +
           std::to_string(layout_->columns);
  };
  if (found > std::max(layout_->columns, most_optional_columns) && to_integer(fields_[2]) &&
      to_integer(fields_[found - 1])) {
    return difference() +
           "; if this is an adjacency list, put one edge on each line, or pass --format metis";
  }
  const bool may_be_split = fields_.split_at_spaces() || found > layout_->columns;
  const bool ends_are_numbers = is_number(fields_[0]) && is_number(fields_[1]);
  if (may_be_split && !ends_are_numbers && !fields_[2].empty() && !is_numeral(fields_[2])) {
    return difference() + "; put double quotes round a name that holds " +
           (fields_.split_at_spaces() ? "spaces, or tabs between the columns" : "the separator");
  }
  if (!report_.uneven_row) {
    report_.uneven_row = {report_.lines, difference() + "; each row was read as one edge"};
  }
  return std::nullopt;
}

}  // namespace lockstep::graph::readers
