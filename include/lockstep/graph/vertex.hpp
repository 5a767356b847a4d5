#pragma once

#include <cstddef>
#include <cstdint>

namespace lockstep::graph {

/// A vertex's index in its graph, from 0.
using vertex = std::uint32_t;

/// The most vertices that a graph can have. Edges are counted in 64 bits.
inline constexpr std::size_t max_vertices = (std::size_t{1} << 31) - 1;

}  // namespace lockstep::graph
