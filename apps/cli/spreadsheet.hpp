// Users' text in the cells of a table.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lockstep::cli {

enum class table_style : std::uint8_t {
  tsv,  ///< For programs: no header, and names byte for byte.
  csv   ///< For spreadsheets: a header, and names that stay text.
};

/// CSV for a name that ends in .csv.
table_style style_for(const std::string& file);

/// Appends `cell` in double quotes, with its own doubled.
void append_quoted(std::string& text, std::string_view cell);

/// Appends a cell that a spreadsheet shows as it is. Text that one would run as a formula, or turn
/// into a date or another number, gets an apostrophe in front; so does text that starts with one.
void append_text_cell(std::string& text, std::string_view cell);

/// Appends a name as one cell of a table in this style.
void append_name(std::string& text, std::string_view name, table_style style);

/// Of its ASCII letters.
std::string lower_case(std::string_view text);

/// With its dot, in lower case.
std::string extension_of(const std::string& file);

}  // namespace lockstep::cli
