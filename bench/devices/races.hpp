#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness/race.hpp"

namespace lockstep::bench {

inline constexpr const char* first_device = "opencl:0";
inline constexpr const char* second_device = "opencl:1";

/// The ratio of a contender that Lockstep is to be within 1.2 times of.
inline constexpr double within_a_fifth = 1 / 1.2;

inline void verify(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what + " was wrong");
}

/// Launching a kernel that does next to nothing, and waiting for it.
race kernel_launch();

enum class overlap_shape {
  busy_worker,       ///< a kernel beside a task, on one worker
  sleeping_workers,  ///< a kernel beside a loop in which every worker sleeps
  chain              ///< an upload, a kernel and a download beside a loop, on one worker
};

/// A superstep in which the host and the device each take `seconds`.
race overlap(overlap_shape shape, double seconds);

/// The built-in sum, in each format, against the device's own copy.
std::vector<race> device_reductions();

race staged_copy(std::size_t bytes);

/// Over two ranks, each with a device.
race device_all_reduce(std::size_t bytes);

}  // namespace lockstep::bench
