#include "row.hpp"

#include <algorithm>
#include <charconv>
#include <memory>

#include "text_file.hpp"

namespace lockstep::graph {
namespace {

constexpr std::string_view no_break_space = "\xc2\xa0";

bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' && c != '\t'; }

template <class Test>
std::string_view take_while(std::string_view& text, Test test) {
  std::size_t count = 0;
  while (count < text.size() && test(text[count])) ++count;
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(count);
  return taken;
}

/// Text pasted from a web page brings no-break spaces, and DOS ends a file with Ctrl-Z.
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

/// After an edge may come a comment, or the dictionary of attributes that NetworkX writes.
bool is_remark(std::string_view rest, std::size_t column) {
  return column >= 2 ? rest.front() == '#' || rest.front() == '%' || rest.front() == '{'
                     : column == 1 && rest.starts_with("# ");
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  const std::string_view line = take_while(text, [](char c) { return c != '\n' && c != '\r'; });
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

std::string_view trimmed(std::string_view line) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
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

std::optional<std::string> row::split(std::string_view line, char separator) {
  fields_.clear();
  if (line.size() > text_file::longest_line) {
    return "this line is longer than the limit of 1 MiB; put one edge on each line";
  }
  const bool starts_with_tab = line.starts_with('\t');
  line = trimmed(line);
  if (std::any_of(line.begin(), line.end(), is_control)) {
    return "this line holds control characters; the file is binary or damaged, not plain text";
  }
  unquoted_.clear();
  unquoted_.reserve(line.size());  // so that no field moves

  // Blanks also serve to align columns, so unless tabs were asked for, a run of them is one gap.
  const bool runs_are_one_gap = separator == tabs_or_spaces || separator == ' ';
  if (separator == '\t' && starts_with_tab) fields_.emplace_back();
  if (separator == tabs_or_spaces) separator = tabs_divide(line) ? '\t' : ' ';
  split_at_spaces_ = separator == ' ';
  const auto in_field = [=](char c) { return c != separator && (c != '\t' || separator != ' '); };
  const auto is_padding = [=](char c) {
    return is_blank(c) && (runs_are_one_gap || c != separator);
  };

  while (true) {
    if (line.starts_with('"')) {
      if (!take_quoted(line) || !without_padding(take_while(line, in_field)).empty()) {
        return "a name in quotes does not end with a quote; write a quote inside a name as \"\", "
               "and keep the name on one line";
      }
    } else {
      fields_.push_back(without_padding(take_while(line, in_field)));
    }
    if (line.empty()) return std::nullopt;
    line.remove_prefix(1);
    take_while(line, is_padding);
    if (runs_are_one_gap && !line.empty() && is_remark(line, size())) return std::nullopt;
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

}  // namespace lockstep::graph
