#include "workers/pinning.hpp"

#include <algorithm>
#include <utility>

#include <sched.h>

namespace lockstep::detail {

pinning::pinning(const runtime_options& options)
    : places_(choose_places(options)),
      pins_helpers_(!unpinned_reason_),
      pins_caller_(pins_helpers_ && options.pin_caller) {}

layout pinning::choose_places(const runtime_options& options) {
  topology machine = options.topology ? *options.topology : topology::this_machine();
  if (!options.cpus.empty()) machine = machine.restricted_to(options.cpus);

  if (!machine.is_this_machine()) {
    unpinned_reason_ = "the topology is not this machine's";
  } else if (options.placement == placement::none) {
    unpinned_reason_ = "the placement is none";
  } else if (options.workers > machine.cpus().size()) {
    unpinned_reason_ = "there are more workers than usable CPUs";
  } else {
    return claims_.claim(machine, options.workers, options.placement);
  }
  return layout(machine, options.workers, options.placement);
}

std::optional<std::string> pinning::unpinned_reason() const {
  const std::lock_guard lock(mutex_);
  return unpinned_reason_;
}

void pinning::pin_to(std::optional<scoped_pin>& pin, const cpu_set& cpus) {
  if (const auto refusal = pin.emplace(places_.machine(), cpus).refusal()) {
    const std::lock_guard lock(mutex_);
    if (!unpinned_reason_) unpinned_reason_ = "the system refused: " + refusal.message();
  }
}

void pinning::let_roam(std::optional<scoped_pin>& pin) {
  if (!places_.machine().is_this_machine()) return;
  cpu_set cpus;
  for (const cpu& each : places_.machine().cpus()) cpus.add(each.id);
  pin_to(pin, cpus);
}

void pinning::keep_aside(std::optional<scoped_pin>& pin) {
  cpu_set taken;
  for (const cpu& each : places_.cpus()) taken.add(each.id);
  cpu_set spare;
  for (const cpu& each : places_.machine().cpus()) {
    if (!taken.contains(each.id)) spare.add(each.id);
  }
  if (!pins_helpers_ || spare.size() == 0) return let_roam(pin);
  pin_to(pin, spare);
}

void pinning::pin_helper(std::optional<scoped_pin>& pin, std::size_t worker) {
  if (!pins_helpers_) return let_roam(pin);
  cpu_set cpus;
  cpus.add(places_.cpus()[worker].id);
  pin_to(pin, cpus);
}

// Pinning and unpinning take a few microseconds, as long as a small superstep. So a caller that
// keeps coming back within a hundred times that, and is on the right CPU already, is left there.
bool pinning::is_in_a_burst() {
  constexpr auto burst_gap = std::chrono::microseconds(400);
  constexpr unsigned shortest_burst = 16;
  const deadline now = clock::now();
  const bool is_soon = now - std::exchange(last_call_, now) < burst_gap;
  burst_length_ = is_soon ? std::min(burst_length_ + 1, shortest_burst) : 0;
  return burst_length_ == shortest_burst && std::cmp_equal(sched_getcpu(), places_.cpus()[0].id);
}

void pinning::pin_caller(std::optional<scoped_pin>& pin, bool is_long_call) {
  if (!pins_caller_ || (!is_long_call && is_in_a_burst())) return;
  cpu_set cpus;
  cpus.add(places_.cpus()[0].id);
  pin_to(pin, cpus);
}

}  // namespace lockstep::detail
