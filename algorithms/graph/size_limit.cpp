#include "size_limit.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

#include <unistd.h>

#include <lockstep/graph/vertex.hpp>

namespace lockstep::graph {
namespace {

// At the peak of building: the edge list beside its staged arcs, and for a vertex its offsets in
// both directions and a few values of whatever algorithm follows.
constexpr double bytes_per_edge = 20;
constexpr double bytes_per_weighted_edge = 52;
constexpr double bytes_per_vertex = 48;

double usable_bytes() {
  double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (double limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

std::string gibibytes(double bytes) {
  const auto tenths = static_cast<std::uint64_t>(std::round(bytes / (1 << 30) * 10));
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) + " GiB";
}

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
  const double usable =
      std::min(usable_bytes(), static_cast<double>(allowed_bytes.value_or(UINT64_MAX)));
  if (needed <= usable) return std::nullopt;
  return (vertices > 0 ? std::to_string(vertices) + " vertices and " : "") + std::to_string(edges) +
         " edges need about " + gibibytes(needed) + " of memory, but there is only " +
         gibibytes(usable);
}

}  // namespace lockstep::graph
