#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "input/table/column_names.hpp"
#include "input/text/decimals.hpp"
#include "input/text/file_head.hpp"
#include "sheet.hpp"

namespace lockstep::train::readers {

/// Which columns are what, each in the order that it is wanted in.
struct column_roles {
  std::vector<std::size_t> features;
  std::vector<std::size_t> answers;
};

/// `names` may be empty. Throws `load_error`.
column_roles assign_columns(const request& asked, const column_names& names, std::size_t columns);

/// What a table's first lines say about the rows that follow them.
struct table_layout {
  char separator = ',';
  decimal_rules decimals;

  /// The comments, titles and header before the first row.
  std::size_t preamble_bytes = 0;
  std::uint64_t preamble_lines = 0;
  /// The row of names, which files joined end to end repeat.
  std::string header;
  column_names names;

  std::size_t columns = 0;
  column_roles roles;

  /// For a message: "'age'" or "3".
  std::string call(std::size_t column) const;
};

/// Throws `load_error`.
table_layout find_layout(const request& asked, const std::filesystem::path& file,
                         const file_head& head);

}  // namespace lockstep::train::readers
