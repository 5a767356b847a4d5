#include "size_limit.hpp"

#include <algorithm>

#include <lockstep/graph/vertex.hpp>

#include "input/memory.hpp"
#include "os/limits.hpp"

namespace lockstep::graph {
namespace {

// At the peak of building: the edge list beside its staged arcs, and for a vertex its offsets in
// both directions and a few values of whatever algorithm follows.
constexpr double bytes_per_edge = 20;
constexpr double bytes_per_weighted_edge = 52;
constexpr double bytes_per_vertex = 48;

}  // namespace

std::optional<std::string> why_too_large(std::uint64_t vertices, std::uint64_t edges,
                                         std::uint64_t name_bytes, bool weighted,
                                         std::optional<std::uint64_t> allowed_bytes) {
  if (vertices > max_vertices) {
    return std::to_string(vertices) + " vertices are more than the limit of " +
           std::to_string(max_vertices);
  }
  const double needed =
      static_cast<double>(vertices) * bytes_per_vertex +
      static_cast<double>(edges) * (weighted ? bytes_per_weighted_edge : bytes_per_edge) +
      2 * static_cast<double>(name_bytes);
  const auto usable =
      static_cast<double>(std::min(support::usable_memory(), allowed_bytes.value_or(UINT64_MAX)));
  if (needed <= usable) return std::nullopt;
  return (vertices > 0 ? std::to_string(vertices) + " vertices and " : "") + std::to_string(edges) +
         " edges need about " + input::gibibytes(needed) + " of memory, but there is only " +
         input::gibibytes(usable);
}

}  // namespace lockstep::graph
