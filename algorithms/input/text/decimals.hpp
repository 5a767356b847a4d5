#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace lockstep::input {

/// Whether a field is a number in any notation: "-7", ".5e3", "0,25", "1,234.5" or "inf".
bool is_numeral(std::string_view field);

/// '.' or ',', if the field shows which it is. "0,5" and "1.234,5" do; "12" and "1,234" do not.
std::optional<char> evident_decimal_mark(std::string_view field);

/// How a file writes its numbers.
struct decimal_rules {
  /// The mark is the user's choice, if there was one.
  explicit decimal_rules(std::optional<char> mark = {})
      : stated(mark.has_value()), decimal_point(mark != ','), decimal_comma(mark == ',') {}

  /// "1,234" is read as these other numbers show. Failing that, semicolons between the columns
  /// suggest that commas were taken.
  void learn_from(std::span<const std::string> cells, char separator);

  /// Returns what is wrong with the field, as the rest of a sentence about it, if anything is.
  std::optional<std::string_view> read(std::string_view field, double& value) const;

  /// Whether the user gave the decimal mark, so that the other surely divides thousands.
  bool stated;
  /// Whether "1.234" and "1,234" have a fraction.
  bool decimal_point;
  bool decimal_comma;
};

}  // namespace lockstep::input
