// Side-by-side timing, as in bench/harness but with nothing beyond the standard library.
#pragma once

#include <functional>
#include <vector>

namespace lockstep::gpu {

/// Does something so many times, and returns when the device has finished.
using work = std::function<void(int times)>;

struct pace {
  double seconds;  ///< For one time.
  double ratio;    ///< The first contender's time over this one's.
};

/// Runs the contenders in turn for several rounds, and gives each one's medians.
std::vector<pace> race(const std::vector<work>& contenders);

}  // namespace lockstep::gpu
