#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::input {

/// Splits lines into fields. A field may be in double quotes, with "" for a quote inside,
/// and may then hold the hidden line breaks of quoted_lines.hpp.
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
  /// A comment after the fields, or the dictionary of attributes that NetworkX writes there.
  std::string_view remark() const { return remark_; }
  bool spans_lines() const { return spans_lines_; }
  /// Whether the line was turned down for ending inside quotes.
  bool ends_in_quotes() const { return ends_in_quotes_; }
  /// Whether spaces divided the fields, in which case they may be pieces of longer names.
  bool split_at_spaces() const { return split_at_spaces_; }

 private:
  std::optional<std::string> take_fields(std::string_view line, char separator);
  bool take_quoted(std::string_view& line);

  std::vector<std::string_view> fields_;
  std::string unquoted_;
  std::string_view remark_;
  bool split_at_spaces_ = false;
  bool spans_lines_ = false;
  bool ends_in_quotes_ = false;
};

}  // namespace lockstep::input
