#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include <sched.h>

namespace lockstep::bench {

/// One CPU of each usable core, where a runtime's workers would go.
std::span<const unsigned> usable_cores();

/// Keeps the calling thread on core `index % cores` for its lifetime.
class core_pin {
 public:
  explicit core_pin(std::size_t index);
  ~core_pin();
  core_pin(const core_pin&) = delete;
  core_pin& operator=(const core_pin&) = delete;

 private:
  cpu_set_t before_;
};

/// Runs `body(index)` on new threads, dealt over the cores and pinned, and joins them.
void on_pinned_threads(std::size_t threads, const std::function<void(std::size_t)>& body);

/// The time for a cache line to go from the first core to the second and back. Zero on one core.
double round_trip_seconds();

/// A virtual machine's host moves its cores about, and every figure changes with their distance.
enum class distance { siblings, near, far, moving };

/// From the round trips before and after a round.
distance distance_between(double before, double after);

}  // namespace lockstep::bench
