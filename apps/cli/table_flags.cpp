#include "table_flags.hpp"

#include <fmt/core.h>

#include "output_file.hpp"

namespace lockstep::cli {

flag separator_flag(std::optional<char>& separator) {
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

flag decimal_flag(std::optional<char>& mark, const std::string& noun) {
  return choice_flag<char>(
      "--decimal", mark, {{"point", '.'}, {"comma", ','}},
      "point or comma, before the fraction of a " + noun + " (default: detected)");
}

flag style_flag(std::optional<table_style>& style) {
  return choice_flag<table_style>(
      "--output-format", style,
      {{"tsv", table_style::tsv},
       {"csv", table_style::csv},
       {"csv-semicolon", table_style::csv_semicolon}},
      "tsv, or for a spreadsheet csv or csv-semicolon (default: csv for FILE.csv)");
}

void require_table_name(const std::string& output) {
  const std::string extension = extension_of(output);
  if (promises_other_format(extension) || extension == ".lsg" || extension == ".safetensors") {
    throw usage_error(
        fmt::format("--output writes a table, not {}; end the name in .tsv or .csv", extension));
  }
}

}  // namespace lockstep::cli
