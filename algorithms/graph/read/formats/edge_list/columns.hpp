#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../reading.hpp"
#include "../../rows/row_layout.hpp"

namespace lockstep::graph::readers {

using sampled_rows = std::span<const file_head::line>;
using column_pair = std::pair<std::size_t, std::size_t>;

/// What an edge list's header calls its columns.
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
  /// Where the ends of an edge are, if they have usual names.
  std::optional<column_pair> usual_ends() const;
  /// Whether the options name a column, and each that they name is here.
  bool answer(const load_options& options) const;

 private:
  std::vector<std::string> names_;
};

/// "Source Node", "from_id" and "FromNodeId" come down to "source" and "from".
std::string column_word(std::string_view name);

/// The index that an option stands for. Throws unless it is one of so many columns.
std::size_t chosen_column(const column_names& names, std::size_t columns, const std::string& choice,
                          std::string_view flag);

/// How many of the first rows are not edges. The last of those names the columns.
std::size_t count_header_rows(reading& in, sampled_rows rows, char separator);

/// Whether the first row is a header as R's `write.table` writes it, above rows that each start
/// with their number, for which it has no name.
bool omits_row_numbers(sampled_rows rows, char separator);

/// Whether a row is the line that Markdown and database shells draw under a header.
bool is_rule(std::string_view row);

/// Fills in the layout's weights, given its other columns.
void find_weights(reading& in, const column_names& names, sampled_rows edges, row_layout& layout);

}  // namespace lockstep::graph::readers
