#include <algorithm>

#include <lockstep/detail/wait.hpp>

#include "os/limits.hpp"
#include "os/yielding.hpp"
#include "topology/affinity.hpp"
#include "tuning/active_tuning.hpp"

namespace lockstep::detail {
namespace {

using namespace std::chrono_literals;

// Spinning that keeps failing is tried only once in up to 2^6 waits. That is what saves two threads
// that the scheduler has put on one core.
constexpr std::uint32_t most_doublings = 6;

// A thread that may not yield spins for this part of the yield's time more, to outlast a wake-up.
// Otherwise each of two threads would be asleep again by the time that the other had woken.
constexpr int yields_per_extra_spin = 4;

bool spin(function_ref<bool()> ready) {
  thread_state& self = this_thread;
  if (self.spins_to_skip > 0) {
    --self.spins_to_skip;
    return false;
  }
  const support::thresholds& limits = support::tuned();
  if (spin_for(ready, limits.spin) || (support::abstains_from_yielding() &&
                                       spin_for(ready, limits.yield / yields_per_extra_spin))) {
    self.failed_spins = 0;
    return true;
  }
  self.failed_spins = std::min(self.failed_spins + 1, most_doublings);
  self.spins_to_skip = (std::uint32_t{1} << self.failed_spins) - 2;
  return false;
}

int pauses_in(std::chrono::nanoseconds span) {
  constexpr int sample = 128;
  auto quickest = clock::duration::max();
  for (int tries = 0; tries < 3; ++tries) {
    const deadline start = clock::now();
    for (int pauses = 0; pauses < sample; ++pauses) relax_cpu();
    quickest = std::min(quickest, clock::now() - start);
  }
  return std::clamp(static_cast<int>(span * sample / std::max(quickest, clock::duration(1))), 1,
                    16);
}

}  // namespace

[[gnu::tls_model("initial-exec")]] constinit thread_local thread_state this_thread;

const int pauses_per_poll = pauses_in(40ns);

crowding crowding_of(std::size_t threads, std::size_t cpus, std::optional<double> quota) {
  if (quota && *quota < static_cast<double>(std::min(threads, cpus))) return crowding::over_quota;
  return threads > cpus ? crowding::shared_cores : crowding::none;
}

crowding crowding_of(std::size_t threads) {
  static const std::optional<double> quota = support::cpu_quota();
  return crowding_of(threads, program_cpu_count(), quota);
}

bool spin_for(function_ref<bool()> ready, clock::duration budget) {
  constexpr int polls_per_clock_read = 32;
  for (deadline until = never;;) {
    for (int polls = 0; polls < polls_per_clock_read; ++polls) {
      if (ready()) return true;
      relax_cpu();
    }
    const deadline now = clock::now();
    if (now >= until) return false;
    if (until == never) until = now + budget;
  }
}

bool linger_regardless(function_ref<bool()> ready, crowding crowd) {
  return (crowd == crowding::none && spin(ready)) ||
         (crowd != crowding::over_quota && support::yield_until(ready, support::tuned().yield));
}

}  // namespace lockstep::detail
