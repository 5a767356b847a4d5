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
#include "input/table/column_names.hpp"
#include "input/table/separator.hpp"

namespace lockstep::graph::readers {

using column_pair = std::pair<std::size_t, std::size_t>;

/// Where the ends of an edge are, if they have usual names.
std::optional<column_pair> usual_ends(const column_names& names);

/// Whether the options name a column, and each that they name is here.
bool has_asked_names(const column_names& names, const load_options& options);

/// "Source Node", "from_id" and "FromNodeId" come down to "source" and "from".
std::string column_word(std::string_view name);

/// How many of the first rows are not edges. The last of those names the columns.
std::size_t count_header_rows(reading& in, sampled_rows rows, char separator);

/// Fills in the layout's weights, given its other columns.
void find_weights(reading& in, const column_names& names, sampled_rows edges, row_layout& layout);

}  // namespace lockstep::graph::readers
