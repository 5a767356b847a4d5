#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::graph {

/// Removes the first line from `text` and returns it without its ending.
std::string_view take_line(std::string_view& text);

/// Without the blanks around it, or the byte-order mark that starts each of several joined files.
std::string_view trimmed(std::string_view line);

/// Requires a trimmed line.
bool is_comment(std::string_view line);
/// Whether a trimmed line is blank, or only separators, as a spreadsheet saves an empty row.
bool is_empty_row(std::string_view line);

/// The value of a field that is all digits and below 2^64.
std::optional<std::uint64_t> to_integer(std::string_view field);
/// Whether a field is a decimal number of any kind, such as "-7", ".5e3" or "0,25".
bool is_number(std::string_view field);

std::string lower_case(std::string_view text);
/// In quotes, shortened and safe to print, for a message.
std::string cited(std::string_view text);

/// Splits lines into fields. A field may be in double quotes, with "" for a quote inside.
class row {
 public:
  /// Splits a line at its tabs if it has any, so that names may hold spaces, and else at spaces.
  static constexpr char tabs_or_spaces = '\0';

  /// Requires a line that is not blank. Returns what is wrong with it, if anything is. The fields
  /// are valid until the next call, and while `line` is.
  std::optional<std::string> split(std::string_view line, char separator);

  std::size_t size() const { return fields_.size(); }
  /// Empty past the last field.
  std::string_view operator[](std::size_t i) const { return i < size() ? fields_[i] : ""; }
  /// Whether spaces divided the fields, in which case they may be pieces of longer names.
  bool split_at_spaces() const { return split_at_spaces_; }

 private:
  bool take_quoted(std::string_view& line);

  std::vector<std::string_view> fields_;
  std::string unquoted_;
  bool split_at_spaces_ = false;
};

}  // namespace lockstep::graph
