#include "row.hpp"

#include <algorithm>

#include "../limits.hpp"
#include "../text/quoted_lines.hpp"
#include "../text/words.hpp"

namespace lockstep::input {
namespace {

constexpr const char* unpaired_quote =
    "a field in quotes does not end with a quote; write a quote inside a field as \"\"";

/// Numbers are divided by any mix of blanks, as in KONECT's "1 2<tab>0.5".
bool tabs_divide(std::string_view line) {
  if (line.find('\t') == std::string_view::npos) return false;
  if (line.find(' ') == std::string_view::npos) return true;
  for (int tabs = 0; tabs < 2 && !line.empty();) {
    if (!is_number(take_while(line, [](char c) { return !is_blank(c); }))) return true;
    if (take_while(line, is_blank).find('\t') != std::string_view::npos) ++tabs;
  }
  return false;
}

bool is_remark(std::string_view rest, std::size_t column) {
  return column >= 2 ? rest.front() == '#' || rest.front() == '%' || rest.front() == '{'
                     : column == 1 && rest.starts_with("# ");
}

}  // namespace

std::optional<std::string> row::split(std::string_view line, char separator) {
  fields_.clear();
  remark_ = {};
  ends_in_quotes_ = false;
  if (line.size() > limits::line) {
    if (hidden_breaks_in(line) > 0) return unpaired_quote;
    return "this line is longer than the limit of " + limits::spelled(limits::line) +
           "; put one row on each line";
  }
  const std::string_view text = trimmed(line);
  const auto controls = std::ranges::count_if(text, is_control);
  if (controls > 0 && controls != std::ranges::count_if(text, is_hidden_break)) {
    return "this line holds control characters; the file is binary or damaged, not plain text";
  }
  spans_lines_ = controls > 0;
  unquoted_.clear();
  unquoted_.reserve(text.size());  // so that no field moves

  // Tabs that were asked for each end a field, even those that trimming took.
  const auto add_empty_fields = [&](const char* start, const char* stop) {
    if (separator != '\t') return;
    fields_.resize(size() + static_cast<std::size_t>(std::count(start, stop, '\t')));
  };
  add_empty_fields(line.data(), text.data());
  if (auto problem = take_fields(text, separator)) return problem;
  add_empty_fields(text.data() + text.size(), line.data() + line.size());

  if (controls > 0 && controls != std::ranges::count_if(unquoted_, is_hidden_break)) {
    return unpaired_quote;
  }
  return std::nullopt;
}

std::optional<std::string> row::take_fields(std::string_view line, char separator) {
  // Blanks also serve to align columns, so unless tabs were asked for, a run of them is one gap.
  const bool runs_are_one_gap = separator == tabs_or_spaces || separator == ' ';
  if (separator == tabs_or_spaces) separator = tabs_divide(line) ? '\t' : ' ';
  split_at_spaces_ = separator == ' ';
  const auto in_field = [=](char c) { return c != separator && (c != '\t' || separator != ' '); };
  const auto is_padding = [=](char c) {
    return is_blank(c) && (runs_are_one_gap || c != separator);
  };

  while (true) {
    if (line.starts_with('"')) {
      ends_in_quotes_ = !take_quoted(line);
      if (ends_in_quotes_ || !without_padding(take_while(line, in_field)).empty()) {
        return unpaired_quote;
      }
    } else {
      fields_.push_back(without_padding(take_while(line, in_field)));
    }
    if (line.empty()) return std::nullopt;
    line.remove_prefix(1);
    take_while(line, is_padding);
    if (runs_are_one_gap && !line.empty() && is_remark(line, size())) {
      remark_ = line;
      return std::nullopt;
    }
  }
}

bool row::take_quoted(std::string_view& line) {
  const std::size_t start = unquoted_.size();
  while (true) {
    line.remove_prefix(1);
    unquoted_ += take_while(line, [](char c) { return c != '"'; });
    if (line.empty()) return false;
    line.remove_prefix(1);
    if (!line.starts_with('"')) break;
    unquoted_ += '"';
  }
  fields_.push_back(std::string_view(unquoted_).substr(start));
  return true;
}

}  // namespace lockstep::input
