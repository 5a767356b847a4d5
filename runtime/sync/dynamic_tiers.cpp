#include "sync/dynamic_tiers.hpp"

#include <algorithm>

#include <sched.h>

#include "topology/combining_tree.hpp"

namespace lockstep::detail {

dynamic_tiers::dynamic_tiers(const layout& workers) {
  const combining_tree shape(workers, workers.workers());
  first_place_ = shape.nodes().size();
  counters_ = std::vector<counter>(first_place_ + workers.workers());
  for (std::size_t node = 0; node < first_place_; ++node) {
    counters_[node].parent = shape[node].parent;
  }
  for (std::uint32_t place = 0; place < workers.workers(); ++place) {
    counters_[first_place_ + place].parent = shape.entry(place);
    if (workers.machine().is_this_machine()) {
      const std::size_t id = workers.cpus()[place].id;
      place_of_cpu_.resize(std::max(place_of_cpu_.size(), id + 1));
      place_of_cpu_[id] = place;
    }
  }
}

std::optional<std::uint32_t> dynamic_tiers::place_here() const noexcept {
  const auto cpu = static_cast<std::size_t>(sched_getcpu());
  return cpu < place_of_cpu_.size() ? place_of_cpu_[cpu] : std::nullopt;
}

void dynamic_tiers::clear() noexcept {
  for (counter& each : counters_) each.inputs = 0;
}

// The stores below are relaxed: the next arrival at a counter comes after the gate opens, which
// the storing thread leads up to.

bool dynamic_tiers::expect(std::uint32_t place) noexcept {
  for (std::size_t at = first_place_ + place; at != combining_tree::root;) {
    counter& here = counters_[at];
    here.awaited.store(++here.inputs, std::memory_order_relaxed);
    if (here.inputs > 1) return false;
    at = here.parent;
  }
  return true;
}

bool dynamic_tiers::arrive(std::uint32_t place) noexcept {
  for (std::size_t at = first_place_ + place; at != combining_tree::root;) {
    counter& here = counters_[at];
    if (here.awaited.fetch_sub(1) != 1) return false;
    here.awaited.store(here.inputs, std::memory_order_relaxed);
    at = here.parent;
  }
  return true;
}

}  // namespace lockstep::detail
