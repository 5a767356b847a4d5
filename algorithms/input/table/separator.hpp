#pragma once

#include <optional>

#include "../text/file_head.hpp"

namespace lockstep::input {

/// Excel takes its separator from a first line such as "sep=;".
std::optional<char> stated_separator(const file_head::line& line);

/// For `row::split`: the first mark that divides most rows, unless blanks divide them better, as
/// in "1 2 0,5". Requires a row.
char find_separator(sampled_rows rows);

}  // namespace lockstep::input
