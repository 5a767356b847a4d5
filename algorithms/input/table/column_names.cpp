#include "column_names.hpp"

#include <algorithm>

#include <lockstep/load_error.hpp>

#include "../text/words.hpp"

namespace lockstep::input {

column_names::column_names(const row& fields) {
  for (std::size_t i = 0; i < fields.size(); ++i) names_.push_back(on_one_line(fields[i]));
}

std::string_view column_names::operator[](std::size_t i) const {
  return i < size() ? names_[i] : std::string_view();
}

std::optional<std::size_t> column_names::find(std::string_view name) const {
  auto found = std::ranges::find(names_, name);
  if (found == names_.end()) found = std::ranges::find(names_, lower_case(name), lower_case);
  if (found == names_.end()) return std::nullopt;
  return found - names_.begin();
}

std::size_t chosen_column(const column_names& names, std::size_t columns, const std::string& choice,
                          std::string_view flag) {
  if (const std::uint64_t index = to_integer(choice).value_or(0) - 1; index < columns) return index;
  if (const auto index = names.find(choice)) return *index;
  constexpr std::size_t most_listed = 12;
  std::string choices;
  for (std::size_t i = 0; i < std::min(names.size(), most_listed); ++i) {
    choices += cited(names[i]) + ", ";
  }
  throw load_error("there is no column " + cited(choice) + "; give " + std::string(flag) + " " +
                       (choices.empty() ? "" : "one of " + choices + "or ") +
                       "a number from 1 to " + std::to_string(columns),
                   0);
}

bool omits_row_numbers(sampled_rows rows, char separator) {
  row fields;
  if (rows.size() < 2 || !rows[0].text.starts_with('"') || !rows[1].text.starts_with("\"1\"") ||
      fields.split(rows[0].raw, separator) || fields.size() < 2 || is_number(fields[0])) {
    return false;
  }
  const std::size_t named = fields.size();
  return std::ranges::all_of(rows.subspan(1), [&](const file_head::line& line) {
    return !fields.split(line.raw, separator) && fields.size() == named + 1;
  });
}

bool is_rule(std::string_view row) {
  return row.find("---") != std::string_view::npos &&
         row.find_first_not_of("-+|: ") == std::string_view::npos;
}

}  // namespace lockstep::input
