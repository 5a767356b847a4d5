// Flags of every subcommand that reads or writes a table.
#pragma once

#include <optional>
#include <string>

#include "command.hpp"
#include "spreadsheet.hpp"

namespace lockstep::cli {

flag separator_flag(std::optional<char>& separator);
/// `noun` is the subcommand's word for a number: "weight".
flag decimal_flag(std::optional<char>& mark, const std::string& noun);
flag style_flag(std::optional<table_style>& style);

/// Throws `usage_error` if the name of `--output` promises something other than a table.
void require_table_name(const std::string& output);

}  // namespace lockstep::cli
