#include "decimals.hpp"

#include <algorithm>
#include <charconv>

#include "words.hpp"

namespace lockstep::input {
namespace {

char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

/// Whether the text is a whole number with `mark` between its thousands.
bool is_grouped(std::string_view text, char mark) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const std::string_view lead = take_while(text, is_digit);
  if (lead.empty() || lead.size() > 3 || lead.front() == '0') return false;
  while (text.starts_with(mark)) {
    text.remove_prefix(1);
    if (take_while(text, is_digit).size() != 3) return false;
  }
  return text.empty();
}

std::errc to_double(std::string_view field, char decimal_mark, double& value) {
  const char group_mark = other_mark(decimal_mark);
  std::string plain(field.substr(field.starts_with('+') && !field.starts_with("+-") ? 1 : 0));
  if (field.find(group_mark) != std::string_view::npos) {
    const std::size_t whole = field.find(decimal_mark);
    if (field.rfind(group_mark) > whole || !is_grouped(field.substr(0, whole), group_mark)) {
      return std::errc::invalid_argument;
    }
    std::erase(plain, group_mark);
  }
  for (char& c : plain) {
    if (c == decimal_mark) c = '.';
    if (c == 'd' || c == 'D') c = 'e';  // as Fortran has it
  }
  const char* const end = plain.data() + plain.size();
  const auto [stop, failure] = std::from_chars(plain.data(), end, value);
  return stop == end ? failure : std::errc::invalid_argument;
}

std::size_t last_mark(std::string_view field) {
  while (!field.empty() && field.back() != '.' && field.back() != ',') field.remove_suffix(1);
  return field.size() - 1;
}

}  // namespace

std::optional<char> evident_decimal_mark(std::string_view field) {
  const std::size_t at = last_mark(field);
  if (at == std::string_view::npos) return std::nullopt;
  const char mark = field[at];
  if (field.find(mark) != at) return other_mark(mark);
  return is_grouped(field, mark) ? std::nullopt : std::optional(mark);
}

bool is_numeral(std::string_view field) {
  double ignored = 0;
  return is_number(field) || to_double(field, evident_decimal_mark(field).value_or('.'), ignored) !=
                                 std::errc::invalid_argument;
}

void decimal_rules::learn_from(std::span<const std::string> cells, char separator) {
  if (stated) return;
  const auto shows = [&](char mark) {
    return std::ranges::any_of(cells, [&](const std::string& cell) {
      return is_numeral(cell) && evident_decimal_mark(cell) == mark;
    });
  };
  decimal_point = shows('.') || !shows(',');
  decimal_comma = shows(',') || (separator == ';' && !shows('.'));
}

std::optional<std::string_view> decimal_rules::read(std::string_view field, double& value) const {
  std::optional<char> mark = evident_decimal_mark(field);
  if (const std::size_t at = last_mark(field); !mark && at != std::string_view::npos) {
    const bool is_fraction = field[at] == '.' ? decimal_point : decimal_comma;
    if (!is_fraction && !stated) {
      return " may have a fraction or thousands; pass --decimal point or --decimal comma";
    }
    mark = is_fraction ? field[at] : other_mark(field[at]);
  }
  const std::errc failure = to_double(field, mark.value_or('.'), value);
  if (failure == std::errc::invalid_argument) return " is not a number";
  if (failure != std::errc()) return " is too large or too small for a double";
  return std::nullopt;
}

}  // namespace lockstep::input
