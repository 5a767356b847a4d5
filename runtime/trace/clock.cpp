#include "trace/clock.hpp"

#include <fstream>
#include <limits>
#include <string>

namespace lockstep::detail::tracing {

constinit std::atomic<bool> counts_cycles = false;

void choose_clock() {
  static const bool is_trusted = [] {
    std::string source;
    std::ifstream("/sys/devices/system/clocksource/clocksource0/current_clocksource") >> source;
    return source == "tsc";
  }();
  counts_cycles = is_trusted;
}

// The tightest of a few tries, in case the thread is interrupted between the two clocks.
clock_reading clock_reading::take() noexcept {
  clock_reading best;
  ticks tightest = std::numeric_limits<ticks>::max();
  for (int tries = 0; tries < 4; ++tries) {
    const ticks before = now();
    const clock::time_point time = clock::now();
    if (const ticks gap = now() - before; gap < tightest) {
      tightest = gap;
      best = {before + gap / 2, time};
    }
  }
  return best;
}

}  // namespace lockstep::detail::tracing
