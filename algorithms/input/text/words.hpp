// Lines, words and numbers as every text format has them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep::input {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' && c != '\t'; }

template <class Test>
std::string_view take_while(std::string_view& text, Test test) {
  std::size_t count = 0;
  while (count < text.size() && test(text[count])) ++count;
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(count);
  return taken;
}

/// Removes the first run of anything but blanks, and the blanks before it. Empty at the end.
inline std::string_view take_word(std::string_view& text) {
  take_while(text, is_blank);
  return take_while(text, [](char c) { return !is_blank(c); });
}

/// Without the blanks around it, no-break spaces among them.
std::string_view without_padding(std::string_view text);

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
/// Whether a field is what R, pandas, SQL or a spreadsheet writes for no value, such as "NA".
bool stands_for_missing(std::string_view field);

void append_utf8(std::string& text, char32_t code);
/// With one space for each run of tabs, line breaks and other control characters, and none around.
std::string on_one_line(std::string_view text);
std::string lower_case(std::string_view text);
/// In quotes, shortened and safe to print, for a message.
std::string cited(std::string_view text);

}  // namespace lockstep::input
