#include "block_parser.hpp"

#include <algorithm>

#include "../limits.hpp"
#include "number_pairs.hpp"

namespace lockstep::graph::readers {
namespace {

constexpr std::uint64_t number_limit = std::uint64_t{1} << 32;

/// The number that a name stands for, if printing the number gives the name back.
std::optional<vertex> as_number(std::string_view name) {
  const auto value = to_integer(name);
  if (!value || *value >= number_limit || (name.size() > 1 && name.front() == '0')) return {};
  return static_cast<vertex>(*value);
}

pair_rules rules_for(const row_layout& layout) {
  const bool blanks = layout.separator == row::tabs_or_spaces || layout.separator == ' ';
  const std::size_t first = layout.tag != 0 ? 1 : 0;
  const char mark = layout.weights.decimal_point ? '.' : ',';
  const bool weights_are_plain = layout.weight_key.empty() && mark != layout.separator &&
                                 layout.weight_column < layout.columns;
  const bool applies = !layout.bipartite && layout.from_column == first &&
                       layout.to_column == first + 1 && (!layout.weighted || weights_are_plain);
  return {.tag = layout.tag,
          .gap = blanks ? ' ' : layout.separator,
          .other_gap = blanks ? '\t' : layout.separator,
          .further_columns = std::max(layout.columns, first + 2) - (first + 2),
          .weight_at = layout.weight_column - (first + 2),
          .decimal_mark = mark,
          .negative_weights = layout.weights.any,
          .lowest = layout.vertex_count ? 1U : 0U,
          .count = applies ? layout.vertex_count.value_or(number_limit) : 0};
}

std::string separated_by(char separator) {
  if (separator == row::tabs_or_spaces || separator == ' ') return "separated by spaces or a tab";
  return separator == '\t' ? "separated by a tab"
                           : "separated by " + cited({&separator, 1}) + " (see --separator)";
}

std::string expected_row(const row_layout& layout) {
  if (layout.tag != 0) {
    return "'" + std::string(1, layout.tag) +
           (layout.columns > 3 ? " FROM TO WEIGHT'" : " FROM TO'");
  }
  return layout.columns == 2 ? "a row and a column" : "a row, a column and a value";
}

}  // namespace

block_report block_parser::parse(std::string_view text, const row_layout& layout,
                                 std::uint64_t most_edges) {
  layout_ = &layout;
  report_ = {};
  report_.bytes = text.size();
  named_.clear();
  named_weights_.clear();
  numbered_count_ = 0;
  numbered_.resize(std::max(numbered_.size(), layout.most_rows_in(text.size())));
  if (layout.weighted) numbered_weights_.resize(numbered_.size());
  const pair_rules rules = rules_for(layout);
  const edge* const limit =
      numbered_.data() + std::min<std::uint64_t>(numbered_.size(), most_edges);

  while (!report_.fault) {
    const char* rest = text.data();
    edge* const out = numbered_.data() + numbered_count_;
    const edge* const end =
        layout.weighted ? parse_number_pairs<true>(
                              rest, out, limit, numbered_weights_.data() + numbered_count_, rules)
                        : parse_number_pairs<false>(rest, out, limit, nullptr, rules);
    numbered_count_ += static_cast<std::size_t>(end - out);
    report_.lines += static_cast<std::size_t>(end - out);
    text.remove_prefix(static_cast<std::size_t>(rest - text.data()));
    report_.lines += take_while(text, [](char c) { return c == '\n'; }).size();
    if (text.empty()) break;

    const std::size_t available = text.size();
    const std::string_view line = take_line(text);
    ++report_.lines;
    report_.ends_mid_line = line.size() == available;
    fault cause = read_line(line);
    if (!cause && numbered_count_ > most_edges) {
      cause = "this entry is one more than the " +
              std::to_string(layout.declared_edges.value_or(0)) + " that line " +
              std::to_string(layout.declaring_line) + " declares; correct that count";
    }
    if (cause) report_.fault = {report_.lines, *std::move(cause)};
    report_.lines += hidden_breaks_in(line);
  }

  report_.edges = numbered_count_ + named_.size();
  vertex highest = 0;
  for (const auto [from, to] : std::span(numbered_).first(numbered_count_)) {
    highest = std::max({highest, from, to});
  }
  report_.highest = highest;
  return std::move(report_);
}

void block_parser::deliver(parsed_edges& edges) {
  edges.add(std::span(numbered_).first(numbered_count_),
            std::span(numbered_weights_).first(layout_->weighted ? numbered_count_ : 0));
  edges.add(named_, named_weights_);
}

block_parser::fault block_parser::read_line(std::string_view line) {
  const std::string_view text = trimmed(line);
  // The rest of an overlong comment was never read, so it too is refused.
  if (line.size() <= limits::line && skip_line(text)) {
    report_.ends_mid_line = false;
    return std::nullopt;
  }
  if (auto problem = fields_.split(line, layout_->separator)) {
    report_.ends_in_quotes = fields_.ends_in_quotes();
    return problem;
  }
  if (report_.ends_mid_line && fields_.size() < layout_->columns) {
    return "the file is cut short: it ends in the middle of " + cited(text) +
           "; download or copy it again, or end the line if it is complete";
  }
  return layout_->vertex_count ? read_indexed_edge(text) : read_named_edge(text);
}

bool block_parser::skip_line(std::string_view text) {
  if (is_empty_row(text) || text == layout_->header) return true;
  // DIMACS has comments and the attributes of vertices.
  if (layout_->format == format::dimacs && (text.starts_with('c') || text.starts_with("n "))) {
    return true;
  }
  if (!is_comment(text) || hidden_breaks_in(text) > 0) return false;
  if (text.size() > 1 && text.front() == '#' && static_cast<unsigned char>(text[1]) > '/' &&
      !fields_.split(text, layout_->separator) && fields_.size() == layout_->columns &&
      report_.edge_like_comments++ == 0) {
    report_.edge_like_comment = {
        report_.lines,
        cited(text) +
            " was skipped as a comment; if it is an edge, put its first name in double quotes"};
  }
  return true;
}

block_parser::fault block_parser::read_indexed_edge(std::string_view line) {
  const row_layout& layout = *layout_;
  if (fields_.size() < layout.columns ||
      (layout.tag != 0 && fields_[0] != std::string_view(&layout.tag, 1))) {
    return "expected " + expected_row(layout) + ", but found " + cited(line);
  }
  const std::uint64_t count = layout.vertex_count.value_or(0);
  const auto from = to_vertex(fields_[layout.from_column], count);
  const auto to = to_vertex(fields_[layout.to_column], count);
  if (!from || !to) {
    return why_no_vertex(fields_[from ? layout.to_column : layout.from_column], count,
                         name_of(layout.format));
  }
  if (layout.weighted) {
    if (auto cause = layout.weights.read_weight(fields_[layout.weight_column], weight_))
      return cause;
  } else if (layout.weight_column < layout.columns && !is_numeral(fields_[layout.weight_column])) {
    return "the value " + cited(fields_[layout.weight_column]) + " is not a number";
  }
  add_numbered({*from, *to});
  return std::nullopt;
}

block_parser::fault block_parser::read_named_edge(std::string_view line) {
  const std::string_view from = fields_[layout_->from_column];
  const std::string_view to = fields_[layout_->to_column];
  const auto is_missing = [&](std::string_view name) {
    return name.empty() || (fields_.spans_lines() && on_one_line(name).empty());
  };
  if (is_missing(from) || is_missing(to)) {
    return "expected two vertex names " + separated_by(layout_->separator) + ", but found " +
           cited(line) + "; complete the edge, or put # before a line that is not one";
  }
  if (fields_.size() != layout_->columns) {
    if (auto cause = check_columns(line)) return cause;
  }
  if (layout_->weighted) {
    if (auto cause = read_weight(line)) return cause;
  }
  if (layout_->direction_column) note_direction(fields_[*layout_->direction_column]);

  const auto from_number = as_number(from);
  const auto to_number = as_number(to);
  if (from_number && to_number && !layout_->bipartite) {
    add_numbered({*from_number, *to_number});
    return std::nullopt;
  }
  const auto holds = [](std::string_view text, char c) {
    return text.find(c) != std::string_view::npos;
  };
  if ((holds(from, '\t') || holds(to, '\t')) && !holds(line, '"')) {
    return "a vertex name holds a tab; if tabs divide the columns, pass --separator tab";
  }
  const auto is_word = [](std::string_view name) { return !std::ranges::all_of(name, is_digit); };
  if (is_word(from) || is_word(to)) note_odd_name(is_word(from) ? from : to);
  add_name(layout_->bipartite ? "left:" : "", from);
  add_name(layout_->bipartite ? "right:" : "", to);
  if (layout_->weighted) named_weights_.push_back(weight_);
  return std::nullopt;
}

block_parser::fault block_parser::read_weight(std::string_view line) {
  const row_layout& layout = *layout_;
  if (layout.separator == ',' && !layout.header.empty() && !fields_[layout.columns].empty()) {
    return cited(line) +
           " has more columns than the header; put double quotes round a weight or a name that "
           "holds a comma";
  }
  const std::string_view field = layout.weight_key.empty()
                                     ? without_padding(fields_[layout.weight_column])
                                     : attribute_in(fields_.remark(), layout.weight_key);
  if (!field.empty()) {
    auto cause = layout.weights.read_weight(field, weight_);
    // NaN may as well come from arithmetic that went wrong.
    if (!cause || !stands_for_missing(field) || is_numeral(field)) return cause;
  }
  weight_ = layout.weights.missing.value_or(1);
  if (layout.weights.missing) return std::nullopt;
  if (layout.weights_are_required) {
    return cited(line) + " has no weight; give it one, or all such rows with --missing-weight";
  }
  if (!report_.missing_weight) {
    report_.missing_weight = {report_.lines,
                              cited(line) + " has no weight; such edges were given the weight 1"};
  }
  return std::nullopt;
}

void block_parser::add_numbered(edge ends) {
  if (layout_->weighted) numbered_weights_[numbered_count_] = weight_;
  numbered_[numbered_count_++] = ends;
}

void block_parser::add_name(std::string_view prefix, std::string_view name) {
  if (!fields_.spans_lines() || std::ranges::none_of(name, is_hidden_break)) {
    return named_.add(prefix, name);
  }
  const std::string joined = on_one_line(name);
  named_.add(prefix, joined);
  if (!report_.broken_name) {
    report_.broken_name = {report_.lines, "a name with a line break was read as " + cited(joined)};
  }
}

}  // namespace lockstep::graph::readers
