#pragma once

#include <algorithm>
#include <cstdint>

#include "harness/race.hpp"

namespace lockstep::bench {

/// A chain of dependent multiplications.
[[gnu::noinline]] inline void busy_work(std::uint64_t steps) {
  // The chain goes on from call to call, or the CPU would overlap short ones.
  thread_local std::uint64_t carried = 3;
  std::uint64_t value = carried;
  for (std::uint64_t step = 0; step < steps; ++step) {
    value *= value;
    asm volatile("" : "+r"(value));
  }
  carried = value;
}

/// How many steps take about so long on this machine.
inline std::uint64_t steps_for(double seconds) {
  static const double per_step = [] {
    constexpr std::uint64_t steps = 200'000;
    double best = 1;
    for (int i = 0; i < 20; ++i) best = std::min(best, seconds_for([] { busy_work(steps); }));
    return best / steps;
  }();
  return static_cast<std::uint64_t>(seconds / per_step);
}

}  // namespace lockstep::bench
