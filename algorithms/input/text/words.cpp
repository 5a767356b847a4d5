#include "words.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>

namespace lockstep::input {
namespace {

constexpr std::string_view no_break_space = "\xc2\xa0";

}  // namespace

// Text pasted from a web page brings no-break spaces, and DOS ends a file with Ctrl-Z.
std::string_view without_padding(std::string_view text) {
  const auto pads = [](char c) { return is_blank(c) || c == '\f' || c == '\x1a'; };
  while (!text.empty()) {
    if (pads(text.front())) {
      text.remove_prefix(1);
    } else if (pads(text.back())) {
      text.remove_suffix(1);
    } else if (text.starts_with(no_break_space)) {
      text.remove_prefix(no_break_space.size());
    } else if (text.ends_with(no_break_space)) {
      text.remove_suffix(no_break_space.size());
    } else {
      break;
    }
  }
  return text;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = take_while(text, [](char c) { return c != '\n' && c != '\r'; });
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

std::string_view trimmed(std::string_view line) {
  while (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  return without_padding(line);
}

bool is_comment(std::string_view line) {
  return line.starts_with('#') || line.starts_with('%') || line.starts_with("// ");
}

bool is_empty_row(std::string_view line) {
  take_while(line, [](char c) { return c == ',' || c == ';' || c == '"' || is_blank(c); });
  return line.empty();
}

std::optional<std::uint64_t> to_integer(std::string_view field) {
  std::uint64_t value = 0;
  const char* const end = std::to_address(field.end());
  const auto [stop, failure] = std::from_chars(std::to_address(field.begin()), end, value);
  if (failure != std::errc() || stop != end) return std::nullopt;
  return value;
}

bool is_number(std::string_view field) {
  const auto take_one_of = [&](std::string_view choices) {
    const bool found = !field.empty() && choices.find(field.front()) != std::string_view::npos;
    if (found) field.remove_prefix(1);
    return found;
  };
  take_one_of("+-");
  std::size_t digits = take_while(field, is_digit).size();
  if (take_one_of(".,")) digits += take_while(field, is_digit).size();
  if (digits > 0 && take_one_of("eEdD")) {
    take_one_of("+-");
    digits = take_while(field, is_digit).size();
  }
  return digits > 0 && field.empty();
}

bool stands_for_missing(std::string_view field) {
  constexpr std::array<std::string_view, 7> usual = {"na",   "n/a", "#n/a", "nan",
                                                     "null", "?",   "<na>"};
  return field.size() <= 4 && std::ranges::count(usual, lower_case(field)) > 0;
}

void append_utf8(std::string& text, char32_t code) {
  constexpr std::array<char32_t, 4> lead = {0x00, 0xc0, 0xe0, 0xf0};
  unsigned following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(lead[following] | code >> (6 * following));
  while (following-- > 0) text += static_cast<char>(0x80 | (code >> (6 * following) & 0x3f));
}

std::string on_one_line(std::string_view text) {
  const auto is_printed = [](char c) { return c != '\t' && !is_control(c); };
  std::string line;
  while (!text.empty()) {
    const std::string_view piece = without_padding(take_while(text, is_printed));
    if (!line.empty() && !piece.empty()) line += ' ';
    line += piece;
    take_while(text, [&](char c) { return !is_printed(c); });
  }
  return line;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string cited(std::string_view text) {
  constexpr std::size_t longest = 48;
  std::size_t length = std::min(text.size(), longest);
  while (length > 0 && length < text.size() && (text[length] & 0xc0) == 0x80) --length;
  std::string shown(text.substr(0, length));
  std::replace_if(shown.begin(), shown.end(), is_control, '?');
  for (std::size_t at = 0; (at = shown.find(no_break_space, at)) != std::string::npos;) {
    shown.replace(at, no_break_space.size(), "<no-break space>");
  }
  return "'" + shown + (length < text.size() ? "...'" : "'");
}

}  // namespace lockstep::input
