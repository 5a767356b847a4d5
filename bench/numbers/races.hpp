#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <benchmark/benchmark.h>

#include "harness/cores.hpp"
#include "harness/race.hpp"

namespace lockstep::bench {

/// How many values a race works on.
struct footprint {
  const char* name;
  std::size_t values;
};
inline constexpr footprint in_cache{"in cache", std::size_t{1} << 12};
inline constexpr footprint in_memory{"in memory", std::size_t{1} << 24};

/// Costs are given for this many values, which makes them whole nanoseconds.
inline constexpr double values_per_cost = 1000;

/// Enough for a round to last about a millisecond.
inline std::size_t repeats_for(std::size_t values) {
  return std::max<std::size_t>(1, (std::size_t{1} << 22) / values);
}

/// The cost of `work`, which handles `values` values, on the first core.
template <class Work>
double cost_of(std::size_t values, Work work) {
  const core_pin pin(0);
  const std::size_t repeats = repeats_for(values);
  const double seconds = seconds_for([&] {
    for (std::size_t i = 0; i < repeats; ++i) {
      work();
      benchmark::ClobberMemory();
    }
  });
  return seconds * values_per_cost / static_cast<double>(repeats * values);
}

void print_format_errors();
void add_format_races(std::vector<race>& races);
void add_sum_races(std::vector<race>& races);

}  // namespace lockstep::bench
