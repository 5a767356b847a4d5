// How long a cache line takes from one core to another.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <lockstep/runtime.hpp>

namespace lockstep::cli {

/// A run of workers that has one row and one column of the drawing.
struct core_group {
  std::string name;
  range workers;
};

struct core_pair {
  std::size_t first_group, second_group;
  std::size_t first, second;  ///< Workers.
  std::string_view distance;  ///< "same L3".
  double nanoseconds = 0;     ///< One way.
};

struct latency_map {
  std::vector<core_group> groups;  ///< At most sixteen.
  std::vector<core_pair> pairs;    ///< At most three for two groups, and the nearest first.
};

/// Chooses the groups and pairs, and measures nothing.
latency_map plan_latency(const layout& places);

latency_map measure_latency(runtime& rt);

}  // namespace lockstep::cli
