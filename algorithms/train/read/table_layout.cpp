// A table's separator, header and columns are worked out from its first lines.

#include "table_layout.hpp"

#include <algorithm>
#include <unordered_map>

#include "input/table/separator.hpp"
#include "input/text/quoted_lines.hpp"
#include "input/text/words.hpp"

namespace lockstep::train::readers {
namespace {

using cell_texts = std::vector<std::string>;

/// Up to the last that is filled. None for a line that cannot be split.
cell_texts cells_of(std::string_view line, char separator) {
  row fields;
  cell_texts cells;
  if (trimmed(line).empty() || fields.split(line, separator)) return cells;
  for (std::size_t i = 0; i < fields.size(); ++i) cells.emplace_back(without_padding(fields[i]));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// A title fills one cell above rows of more, or is prose above rows of tabs.
bool is_title(const file_head::line& line, const file_head::line& last, char separator) {
  const auto has_tab = [](std::string_view text) { return text.find('\t') != std::string::npos; };
  const cell_texts cells = cells_of(line.raw, separator);
  if (cells.empty() || is_numeral(cells.front())) return false;
  if (separator == row::tabs_or_spaces && has_tab(last.text) && !has_tab(line.text)) return true;
  return cells.size() == 1 && cells_of(last.raw, separator).size() > 1;
}

/// pandas calls columns without names 0, 1, 2...
bool counts_columns(std::span<const std::string> cells) {
  if (!cells.empty() && cells.front().empty()) cells = cells.subspan(1);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i)) return false;
  }
  return cells.size() > 3;
}

/// It has a name that is being looked for, or words above at least half of the numbers below it.
bool names_columns(const request& asked, const cell_texts& cells, const cell_texts& below) {
  for (const auto* wanted : {&asked.options.answers, &asked.answer_names}) {
    for (const std::string& name : *wanted) {
      if (is_numeral(name)) continue;
      if (std::ranges::count(cells, lower_case(name), lower_case) > 0) return true;
    }
  }
  std::size_t numbers = 0;
  std::size_t words = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (!below.empty() && (i >= below.size() || !is_numeral(below[i]))) continue;
    ++numbers;
    if (!cells[i].empty() && !is_numeral(cells[i])) ++words;
  }
  return words > 0 && 2 * words >= numbers;
}

void take_header(const file_head::line& line, std::string_view text, table_layout& layout) {
  const std::string utf8 = as_utf8(text);
  row fields;
  if (const auto problem = fields.split(utf8, layout.separator)) {
    throw load_error(*problem, line.number);
  }
  layout.names = column_names(fields);
  layout.header = line.text;
  layout.columns = fields.size();
  while (layout.columns > 1 && layout.names[layout.columns - 1].empty()) --layout.columns;
  layout.preamble_bytes = line.stop;
  layout.preamble_lines = line.number + hidden_breaks_in(line.raw);
}

/// Returns the rows below it.
sampled_rows find_header(const request& asked, const std::filesystem::path& file,
                         const file_head& head, sampled_rows rows, table_layout& layout) {
  const std::optional<bool> stated = asked.options.header;
  const auto cells = [&](std::string_view line) {
    return cells_of(as_utf8(line), layout.separator);
  };
  const cell_texts first = cells(rows.front().raw);
  const std::size_t below = rows.size() > 1 && is_rule(rows[1].text) ? 2 : 1;
  const cell_texts second = below < rows.size() ? cells(rows[below].raw) : cell_texts();
  const bool numbered = !stated && counts_columns(first);
  if (numbered) {
    asked.warn({rows.front().number,
                "this row was taken to number the columns; if it is data, pass --no-header"},
               file);
  }
  if (stated.value_or(numbered || names_columns(asked, first, second))) {
    take_header(rows.front(), rows.front().raw, layout);
    if (omits_row_numbers(rows, layout.separator)) {
      layout.names.prepend_unnamed();
      ++layout.columns;
    }
    return rows.subspan(1);
  }
  // NumPy writes its header as a comment, and a first name may well start with # or %.
  if (!stated && !head.comments.empty()) {
    const file_head::line& last = head.comments.back();
    const std::string_view text = last.text.substr(last.text.starts_with('#') ? 1 : 0);
    if (cells(text).size() == first.size() && names_columns(asked, cells(text), first)) {
      take_header(last, text, layout);
      return rows;
    }
  }
  row fields;
  if (const auto problem = fields.split(rows.front().raw, layout.separator)) {
    throw load_error(*problem, rows.front().number);
  }
  layout.columns = std::max(first.size(), std::min(fields.size(), second.size()));
  layout.preamble_bytes = rows.front().start;
  layout.preamble_lines = rows.front().number - 1;
  return rows;
}

std::vector<std::size_t> answer_columns(const request& asked, const column_names& names,
                                        std::size_t columns) {
  std::vector<std::size_t> found;
  for (const std::string& choice : asked.options.answers) {
    const std::size_t column = chosen_column(names, columns, choice, "--label");
    if (std::ranges::count(found, column) > 0) {
      throw load_error("--label names " + cited(choice) + " twice", 0);
    }
    found.push_back(column);
  }
  if (!found.empty()) return found;

  for (const std::string& name : asked.answer_names) {
    if (const auto column = names.find(name)) found.push_back(*column);
  }
  if (!found.empty() && found.size() == asked.answer_names.size()) return found;
  if (!asked.needs_answers) return {};
  for (const char* usual : {"label", "target", "class"}) {
    if (const auto column = names.find(usual)) return {*column};
  }
  const std::string_view last = names[columns - 1];
  throw load_error("say which column holds the answers; for the last, pass --label " +
                       (last.empty() ? std::to_string(columns) : cited(last)),
                   0);
}

}  // namespace

column_roles assign_columns(const request& asked, const column_names& names, std::size_t columns) {
  column_roles roles{.features = {}, .answers = answer_columns(asked, names, columns)};
  constexpr std::size_t repeated = SIZE_MAX;
  std::unordered_map<std::string_view, std::size_t> by_name;
  const auto add_feature = [&](std::size_t column, std::string_view name) {
    if (column == repeated) {
      throw load_error("two columns are called " + cited(name) + "; rename one", 0);
    }
    roles.features.push_back(column);
  };
  std::vector<bool> is_taken(columns);
  for (const std::size_t column : roles.answers) is_taken[column] = true;
  const bool matches_names = !asked.feature_names.empty() && names.size() > 0;
  for (const std::string& choice : asked.options.ignored) {
    if (matches_names && !names.find(choice)) continue;
    is_taken[chosen_column(names, columns, choice, "--ignore")] = true;
  }
  // An unnamed first column numbers the rows, as pandas and R write it.
  if (names.size() > 0 && (names[0].empty() || names[0] == "Unnamed: 0")) is_taken[0] = true;
  for (std::size_t column = 0; column < std::min(columns, names.size()); ++column) {
    if (is_taken[column]) continue;
    if (!by_name.emplace(names[column], column).second) by_name[names[column]] = repeated;
  }

  if (matches_names) {
    for (const std::string& name : asked.feature_names) {
      const auto found = by_name.find(name);
      if (found == by_name.end()) {
        throw load_error(
            "it lacks the column " + cited(name) + ", which " + asked.settled_by + " has", 0);
      }
      add_feature(found->second, name);
    }
    return roles;
  }
  for (std::size_t column = 0; column < columns; ++column) {
    if (is_taken[column]) continue;
    add_feature(names.size() > 0 ? by_name[names[column]] : column, names[column]);
  }
  asked.check_features(roles.features.size());
  return roles;
}

std::string table_layout::call(std::size_t column) const {
  return names[column].empty() ? std::to_string(column + 1) : cited(names[column]);
}

table_layout find_layout(const request& asked, const std::filesystem::path& file,
                         const file_head& head) {
  const load_options& options = asked.options;
  table_layout layout;
  const auto stated = stated_separator(head.first_row());
  sampled_rows rows = sampled_rows(head.rows).subspan(stated && head.rows.size() > 1 ? 1 : 0);
  layout.separator = options.separator.value_or(stated ? *stated : find_separator(rows));

  constexpr std::size_t most_titles = 8;
  for (std::size_t titles = 0; titles < most_titles && rows.size() > 2 && options.header != false &&
                               is_title(rows.front(), rows.back(), layout.separator);
       ++titles, rows = rows.subspan(1)) {
    asked.warn({rows.front().number, cited(rows.front().text) + " was skipped as a title"}, file);
  }
  rows = find_header(asked, file, head, rows, layout);
  if (layout.columns == 0) throw load_error("the first row is empty", layout.preamble_lines + 1);
  layout.roles = assign_columns(asked, layout.names, layout.columns);

  cell_texts sample;
  for (const file_head::line& line : rows) {
    cell_texts cells = cells_of(line.raw, layout.separator);
    for (const auto* used : {&layout.roles.features, &layout.roles.answers}) {
      for (const std::size_t column : *used) {
        if (column < cells.size()) sample.push_back(std::move(cells[column]));
      }
    }
  }
  layout.decimals = decimal_rules(options.decimal_mark);
  layout.decimals.learn_from(sample, layout.separator);
  return layout;
}

}  // namespace lockstep::train::readers
