// Users' text in the cells of a table.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "text/encoding.hpp"

namespace lockstep::cli {

using support::encoding;
using support::encoding_of;

enum class table_style : std::uint8_t {
  tsv,           ///< For programs: no header, and names byte for byte.
  csv,           ///< For spreadsheets: a header, and names that stay text.
  csv_semicolon  ///< The same, for those that write fractions with a comma.
};

char separator_of(table_style style);

/// CSV for a name that ends in .csv.
table_style style_for(const std::string& file);

/// What a CSV file of such names starts with: a byte-order mark, or nothing.
std::string_view mark_for(encoding names);

/// Appends a name as one cell of a table. In CSV, text that a spreadsheet would run as a formula,
/// or turn into a date or another number, gets an apostrophe in front; so does text that starts
/// with one.
void append_name(std::string& text, std::string_view name, table_style style);

/// Appends the digits of a number, which have a decimal point, as one cell.
void append_number(std::string& text, std::string_view digits, table_style style);

/// With its dot, in lower case.
std::string extension_of(const std::string& file);

}  // namespace lockstep::cli
