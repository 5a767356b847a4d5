// Flags of every subcommand that reads or writes a table.
#pragma once

#include <optional>
#include <string>

#include "command.hpp"
#include "spreadsheet.hpp"

namespace lockstep::cli {

inline flag separator_flag(std::optional<char>& separator) {
  return choice_flag<char>("--separator", separator,
                           {{"space", ' '},
                            {"tab", '\t'},
                            {"comma", ','},
                            {",", ','},
                            {"semicolon", ';'},
                            {";", ';'},
                            {"bar", '|'},
                            {"|", '|'}},
                           "space, tab, comma, semicolon or bar (default: detected)");
}

/// `noun` is the subcommand's word for a number: "weight".
inline flag decimal_flag(std::optional<char>& mark, const std::string& noun) {
  return choice_flag<char>(
      "--decimal", mark, {{"point", '.'}, {"comma", ','}},
      "point or comma, before the fraction of a " + noun + " (default: detected)");
}

inline flag style_flag(std::optional<table_style>& style) {
  return choice_flag<table_style>("--output-format", style,
                                  {{"tsv", table_style::tsv}, {"csv", table_style::csv}},
                                  "tsv, or csv for a spreadsheet (default: csv for FILE.csv)");
}

}  // namespace lockstep::cli
