#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../text/file_head.hpp"
#include "row.hpp"

namespace lockstep::input {

/// What a table's header calls its columns.
class column_names {
 public:
  column_names() = default;
  explicit column_names(const row& fields);

  /// Makes room for a first column that the header does not mention.
  void prepend_unnamed() { names_.emplace(names_.begin()); }

  std::size_t size() const { return names_.size(); }
  /// Empty past the last.
  std::string_view operator[](std::size_t i) const;

  /// In any case of letters, if none is spelled exactly so.
  std::optional<std::size_t> find(std::string_view name) const;

 private:
  std::vector<std::string> names_;
};

/// The index that an option stands for. Throws unless it is one of so many columns.
std::size_t chosen_column(const column_names& names, std::size_t columns, const std::string& choice,
                          std::string_view flag);

/// Whether the first row is a header as R's `write.table` writes it, above rows that each start
/// with their number, for which it has no name.
bool omits_row_numbers(sampled_rows rows, char separator);

/// Whether a row is the line that Markdown and database shells draw under a header.
bool is_rule(std::string_view row);

}  // namespace lockstep::input
