// What the runtime's own operations cost here, and the thresholds that follow.
#pragma once

#include <cstddef>
#include <vector>

#include <lockstep/runtime.hpp>

#include "tuning/tuning_file.hpp"

namespace lockstep::cli {

/// Drops the variables that would tune or trace a measurement. Call it before any thread starts.
void ignore_runtime_settings();

support::bsp_costs measure_bsp_costs(runtime& rt);

/// An all-reduce of one size, in nanoseconds: by the algorithm for small inputs, and by the other.
struct size_race {
  std::size_t bytes;
  double as_small;
  double as_large;
};

struct threshold_evidence {
  double yield = 0;  ///< Nanoseconds for one that has nobody to yield to.
  double wake = 0;   ///< Nanoseconds from waking a sleeper until it runs.
  std::vector<size_race> races = {};
};

/// Needs two workers or more.
threshold_evidence measure_evidence(runtime& rt);

support::thresholds thresholds_from(const threshold_evidence& found,
                                    const support::bsp_costs& costs);

}  // namespace lockstep::cli
