// What a graph file may not exceed, beside the limits of every file.
#pragma once

#include <cstddef>

#include "input/limits.hpp"

namespace lockstep::graph::readers::limits {

using namespace lockstep::input::limits;

/// A line that holds all of a vertex's neighbours.
inline constexpr std::size_t list_line = 64 * mebibyte;
/// An XML tag or comment, which Expat holds whole.
inline constexpr std::size_t xml_token = 4 * mebibyte;
/// Lists within lists, or elements within elements.
inline constexpr std::size_t nesting = 256;

}  // namespace lockstep::graph::readers::limits
