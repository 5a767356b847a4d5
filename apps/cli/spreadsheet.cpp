#include "spreadsheet.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <span>

namespace lockstep::cli {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = is_letter(c) ? static_cast<char>(c | 0x20) : c;
  return lower;
}

/// Spreadsheets show longer numbers with an exponent.
bool survives_as_number(std::string_view cell) {
  return cell.size() <= 11 && std::ranges::all_of(cell, is_digit) &&
         (cell == "0" || cell[0] != '0');
}

/// The genes SEPT2 and MARCH1, for example.
bool looks_like_date(std::string_view lower) {
  constexpr std::array<std::string_view, 12> months{
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  const std::string_view word(lower.begin(), std::ranges::find_if_not(lower, is_letter));
  return word.size() >= 3 && std::ranges::any_of(lower, is_digit) &&
         std::ranges::any_of(months,
                             [&](std::string_view month) { return month.starts_with(word); });
}

bool would_change(std::string_view cell) {
  if (cell.empty() || survives_as_number(cell)) return false;
  if (is_letter(cell[0])) {
    const std::string lower = lower_case(cell);
    return lower == "true" || lower == "false" || looks_like_date(lower);
  }
  if (static_cast<unsigned char>(cell[0]) < 0x80) return true;
  // Currency signs start numbers, and some locales take full-width signs for a formula's.
  constexpr std::array<std::string_view, 7> signs{"€", "£", "¥", "＝", "＋", "－", "＠"};
  return std::ranges::any_of(signs, [&](std::string_view sign) { return cell.starts_with(sign); });
}

void append_quoted(std::string& text, std::string_view cell) {
  text += '"';
  for (const char c : cell) text.append(c == '"' ? 2 : 1, c);
  text += '"';
}

void append_text_cell(std::string& text, std::string_view cell) {
  if (would_change(cell)) return append_quoted(text, "'" + std::string(cell));
  const bool needs_quotes = cell.find_first_of(",;\"\t\r\n") != std::string_view::npos;
  needs_quotes ? append_quoted(text, cell) : void(text += cell);
}

}  // namespace

// Without the mark, Excel reads UTF-8 as the system's own encoding. With it, the reverse.
std::string_view mark_for(encoding names) { return names == encoding::utf8 ? "\xef\xbb\xbf" : ""; }

void append_name(std::string& text, std::string_view name, table_style style) {
  if (style != table_style::tsv) return append_text_cell(text, name);
  const bool breaks_the_row = name.starts_with('"') || std::ranges::any_of(name, [](char c) {
                                return c == '\t' || c == '\n' || c == '\r';
                              });
  breaks_the_row ? append_quoted(text, name) : void(text += name);
}

char separator_of(table_style style) {
  if (style == table_style::tsv) return '\t';
  return style == table_style::csv ? ',' : ';';
}

void append_number(std::string& text, std::string_view digits, table_style style) {
  text += digits;
  if (style != table_style::csv_semicolon) return;
  std::ranges::replace(std::span(text).last(digits.size()), '.', ',');
}

std::string extension_of(const std::string& file) {
  return lower_case(std::filesystem::path(file).extension().string());
}

table_style style_for(const std::string& file) {
  return extension_of(file) == ".csv" ? table_style::csv : table_style::tsv;
}

}  // namespace lockstep::cli
