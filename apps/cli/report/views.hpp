// The three forms of a report. `top` is the most rows in each of its lists.
#pragma once

#include <cstddef>
#include <string>

#include "report/diagnosis.hpp"

namespace lockstep::cli {

/// As many slices as a browser still draws smoothly.
inline constexpr std::size_t most_slices_in_page = 200'000;

std::string report_text(const diagnosis& found, std::size_t top);
std::string report_json(const diagnosis& found, std::size_t top);

/// One HTML file that loads nothing.
std::string report_page(const diagnosis& found, std::size_t top);

}  // namespace lockstep::cli
