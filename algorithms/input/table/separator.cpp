#include "separator.hpp"

#include <algorithm>

#include "../text/words.hpp"
#include "row.hpp"

namespace lockstep::input {
namespace {

/// Whether each tab ends a cell, which may be empty. Otherwise runs of them line the columns up.
bool has_tabbed_cells(sampled_rows rows) {
  const auto tabs_in = [](const file_head::line& line) {
    return static_cast<std::size_t>(std::ranges::count(line.raw, '\t'));
  };
  const std::size_t tabs = tabs_in(rows.back());
  row fields;
  const auto is_full = [&](const file_head::line& line) {
    return !fields.split(line.raw, row::tabs_or_spaces) && fields.size() == tabs + 1;
  };
  const auto table = std::ranges::find(rows, tabs, tabs_in);
  return tabs > 1 && std::any_of(table, rows.end(), is_full) &&
         std::ranges::all_of(rows, [&](const file_head::line& line) {
           return tabs_in(line) == (&line < &*table ? 0 : tabs);
         });
}

}  // namespace

std::optional<char> stated_separator(const file_head::line& line) {
  std::string_view text = line.raw;
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.starts_with('"')) text.remove_prefix(1);
  if (text.size() < 5 || lower_case(text.substr(0, 4)) != "sep=" || !is_empty_row(text.substr(5))) {
    return std::nullopt;
  }
  return text[4];
}

char find_separator(sampled_rows rows) {
  row fields;
  const auto divides_most = [&](char separator, auto is_divided) {
    const auto divided = std::count_if(rows.begin(), rows.end(), [&](const auto& line) {
      return !fields.split(line.text, separator) && fields.size() > 1 && is_divided(line.text);
    });
    return 2 * static_cast<std::size_t>(divided) >= rows.size();
  };
  const bool blanks_suffice = divides_most(row::tabs_or_spaces, [&](std::string_view text) {
    if (to_integer(fields[0]) && to_integer(fields[1])) return true;
    if (fields.split_at_spaces()) return fields.size() == 2 && text.ends_with('}');
    return !fields[0].ends_with(',') && !fields[0].ends_with(';');
  });
  for (const char mark : {';', ',', '|'}) {
    if (!blanks_suffice && divides_most(mark, [](std::string_view) { return true; })) return mark;
  }
  return has_tabbed_cells(rows) ? '\t' : row::tabs_or_spaces;
}

}  // namespace lockstep::input
