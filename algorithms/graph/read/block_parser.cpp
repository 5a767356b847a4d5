#include "block_parser.hpp"

#include <algorithm>
#include <array>

#include "number_pairs.hpp"
#include "text_file.hpp"

namespace lockstep::graph {
namespace {

constexpr std::uint64_t number_limit = std::uint64_t{1} << 32;
// Two vertices, a weight and a time.
constexpr std::size_t most_optional_columns = 4;

/// The number that a name stands for, if printing the number gives the name back.
std::optional<vertex> as_number(std::string_view name) {
  const auto value = to_integer(name);
  if (!value || *value >= number_limit || (name.size() > 1 && name.front() == '0')) return {};
  return static_cast<vertex>(*value);
}

pair_rules rules_for(const file_format& format) {
  const bool blanks = format.separator == row::tabs_or_spaces || format.separator == ' ';
  const bool applies = !format.bipartite && format.from_column == 0 && format.to_column == 1;
  return {.gap = blanks ? ' ' : format.separator,
          .other_gap = blanks ? '\t' : format.separator,
          .further_columns = std::max<std::size_t>(format.columns, 2) - 2,
          .lowest = format.matrix_size ? 1U : 0U,
          .count = applies ? format.matrix_size.value_or(number_limit) : 0};
}

std::string separated_by(char separator) {
  if (separator == row::tabs_or_spaces || separator == ' ') return "separated by spaces or a tab";
  return separator == '\t' ? "separated by a tab"
                           : "separated by " + cited({&separator, 1}) + " (see --separator)";
}

bool is_value(std::string_view field) {
  if (is_number(field)) return true;
  const std::string word =
      lower_case(field.substr(field.starts_with('-') || field.starts_with('+')));
  return word == "nan" || word == "inf" || word == "infinity";
}

}  // namespace

void block_report::append(const block_report& next) {
  for (const auto kind :
       {&block_report::fault, &block_report::uneven_row, &block_report::word_as_name,
        &block_report::fraction_as_name, &block_report::edge_like_comment}) {
    const std::optional<remark>& theirs = next.*kind;
    if (theirs && !(this->*kind)) this->*kind = remark{lines + theirs->line, theirs->text};
  }
  lines += next.lines;
  edges += next.edges;
  rows_with_words += next.rows_with_words;
  highest = std::max(highest, next.highest);
  ends_mid_line = ends_mid_line || next.ends_mid_line;
}

block_report block_parser::parse(std::string_view text, const file_format& format,
                                 std::uint64_t most_edges) {
  format_ = &format;
  report_ = {};
  named_.clear();
  numbered_count_ = 0;
  numbered_.resize(std::max(numbered_.size(), most_edges_in(text.size())));
  const pair_rules rules = rules_for(format);
  const edge* const limit =
      numbered_.data() + std::min<std::uint64_t>(numbered_.size(), most_edges);

  while (!report_.fault) {
    const char* rest = text.data();
    edge* const out = numbered_.data() + numbered_count_;
    const auto plain = static_cast<std::size_t>(parse_number_pairs(rest, out, limit, rules) - out);
    numbered_count_ += plain;
    report_.lines += plain;
    text.remove_prefix(static_cast<std::size_t>(rest - text.data()));
    if (text.empty()) break;

    const std::size_t available = text.size();
    const std::string_view line = take_line(text);
    ++report_.lines;
    report_.ends_mid_line = line.size() == available;
    std::optional<std::string> cause = read_line(line);
    if (!cause && numbered_count_ > most_edges) {
      cause = "this entry is one more than the " +
              std::to_string(format.declared_edges.value_or(0)) + " that line " +
              std::to_string(format.declaring_line) + " declares; correct that count";
    }
    if (cause) report_.fault = {report_.lines, *std::move(cause)};
  }

  report_.edges = numbered_count_ + named_.size();
  vertex highest = 0;
  for (const auto [from, to] : numbered()) highest = std::max({highest, from, to});
  report_.highest = highest;
  return std::move(report_);
}

std::optional<std::string> block_parser::read_line(std::string_view line) {
  const std::string_view text = trimmed(line);
  const bool skipped = is_empty_row(text) || is_comment(text) || text == format_->header;
  // The rest of an overlong comment was never read, so it too is refused.
  if (skipped && line.size() <= text_file::longest_line) {
    report_.ends_mid_line = false;
    if (text.size() > 1 && text.front() == '#' && text[1] > '/' && !report_.edge_like_comment &&
        !fields_.split(text, format_->separator) && fields_.size() == format_->columns) {
      report_.edge_like_comment = {report_.lines,
                                   cited(text) +
                                       " was skipped as a comment; if it is an edge, put "
                                       "its first name in double quotes"};
    }
    return std::nullopt;
  }
  if (auto problem = fields_.split(line, format_->separator)) return problem;
  if (report_.ends_mid_line && fields_.size() < format_->columns) {
    return "the file is cut short: it ends in the middle of " + cited(text) +
           "; download or copy it again, or end the line if it is complete";
  }
  return format_->matrix_size ? read_matrix_entry(text) : read_edge(text);
}

std::optional<std::string> block_parser::read_matrix_entry(std::string_view line) {
  const std::uint64_t size = format_->matrix_size.value_or(0);
  if (fields_.size() < format_->columns) {
    return std::string(format_->columns == 2 ? "expected a row and a column"
                                             : "expected a row, a column and a value") +
           ", but found " + cited(line);
  }
  std::array<vertex, 2> ends = {};
  for (std::size_t i = 0; i < ends.size(); ++i) {
    const std::uint64_t index = to_integer(fields_[i]).value_or(0);
    if (index == 0 || index > size) {
      if (fields_[i].find_first_not_of("-0123456789") != std::string_view::npos) {
        return cited(fields_[i]) + " is not an index; expected a whole number from 1 to " +
               std::to_string(size);
      }
      return "index " + std::string(fields_[i].substr(0, 32)) +
             " is out of range; Matrix Market indices start at 1, and this matrix has " +
             std::to_string(size) + " rows";
    }
    ends[i] = static_cast<vertex>(index - 1);
  }
  if (format_->columns > 2 && !is_value(fields_[2])) {
    return "the value " + cited(fields_[2]) + " is not a number";
  }
  numbered_[numbered_count_++] = {ends[0], ends[1]};
  return std::nullopt;
}

std::optional<std::string> block_parser::read_edge(std::string_view line) {
  const std::string_view from = fields_[format_->from_column];
  const std::string_view to = fields_[format_->to_column];
  if (from.empty() || to.empty()) {
    return "expected two vertex names " + separated_by(format_->separator) + ", but found " +
           cited(line) + "; complete the edge, or put # before a line that is not one";
  }
  if (fields_.size() != format_->columns) {
    if (auto cause = check_columns(line)) return cause;
  }

  const auto from_number = as_number(from);
  const auto to_number = as_number(to);
  if (from_number && to_number && !format_->bipartite) {
    numbered_[numbered_count_++] = {*from_number, *to_number};
    return std::nullopt;
  }
  if (from.find('\t') != std::string_view::npos || to.find('\t') != std::string_view::npos) {
    return "a vertex name holds a tab; if tabs divide the columns, pass --separator tab";
  }
  const auto is_word = [](std::string_view name) {
    return !std::all_of(name.begin(), name.end(), number_pairs::is_digit);
  };
  if (is_word(from) || is_word(to)) note_odd_name(is_word(from) ? from : to);
  named_.add(format_->bipartite ? "left:" : "", from);
  named_.add(format_->bipartite ? "right:" : "", to);
  return std::nullopt;
}

void block_parser::note_odd_name(std::string_view name) {
  if (report_.rows_with_words++ == 0) {
    report_.word_as_name = {
        report_.lines,
        cited(name) + " was taken as a vertex, though the names on most lines are whole numbers"};
  }
  if (format_->delimited && fields_.split_at_spaces() && !report_.uneven_row) {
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
std::optional<std::string> block_parser::check_columns(std::string_view line) {
  const std::size_t found = fields_.size();
  const auto difference = [&] {
    return cited(line) + " has " + std::to_string(found) + " columns where the first row has " +
           std::to_string(format_->columns);
  };
  if (found > std::max(format_->columns, most_optional_columns) && to_integer(fields_[2]) &&
      to_integer(fields_[found - 1])) {
    return difference() +
           "; if this is an adjacency list, such as METIS, put one edge on each line";
  }
  const bool may_be_split = fields_.split_at_spaces() || found > format_->columns;
  const bool ends_are_numbers = is_number(fields_[0]) && is_number(fields_[1]);
  if (may_be_split && !ends_are_numbers && !fields_[2].empty() && !is_value(fields_[2])) {
    return difference() + "; put double quotes round a name that holds " +
           (fields_.split_at_spaces() ? "spaces, or tabs between the columns" : "the separator");
  }
  if (!report_.uneven_row) {
    report_.uneven_row = {report_.lines, difference() + "; each row was read as one edge"};
  }
  return std::nullopt;
}

}  // namespace lockstep::graph
