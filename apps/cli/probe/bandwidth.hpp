// How fast each NUMA node's workers read each node's memory.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <lockstep/runtime.hpp>

namespace lockstep::cli {

struct bandwidth_map {
  std::vector<int> nodes;  ///< Those with workers, by the operating system's numbers.
  std::size_t bytes = 0;   ///< Read in each pass.
  std::vector<std::vector<double>> gigabytes_per_second;  ///< By reader, and then by memory.
};

/// Without `bytes`, it reads enough to defeat a node's caches.
bandwidth_map measure_bandwidth(runtime& rt, std::optional<std::size_t> bytes);

}  // namespace lockstep::cli
