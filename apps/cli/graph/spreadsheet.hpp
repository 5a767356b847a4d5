// Users' text in CSV cells.
#pragma once

#include <string>
#include <string_view>

namespace lockstep::cli {

/// Appends `cell` in double quotes, with its own doubled.
void append_quoted(std::string& text, std::string_view cell);

/// Appends a cell that a spreadsheet shows as it is. Text that one would run as a formula, or turn
/// into a date or another number, gets an apostrophe in front; so does text that starts with one.
void append_text_cell(std::string& text, std::string_view cell);

/// Of its ASCII letters.
std::string lower_case(std::string_view text);

}  // namespace lockstep::cli
