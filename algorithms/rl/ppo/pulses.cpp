#include "ppo/pulses.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace lockstep::rl::detail {

pulses::pulse::pulse(pulses& all, std::size_t agent) : all_(all), agent_(agent) {
  const std::lock_guard lock(all_.mutex_);
  place_ = all_.living_.insert(all_.living_.end(), this);
}

pulses::pulse::~pulse() {
  const std::lock_guard lock(all_.mutex_);
  all_.living_.erase(place_);
}

stall_probe pulses::probe(const std::string& environment) const {
  return {.progress = [this] { return progress(); },
          .explain = [this, environment](stall& found) { explain(found, environment); }};
}

std::uint64_t pulses::progress() const {
  const std::lock_guard lock(mutex_);
  std::uint64_t total = 0;
  for (const pulse* each : living_) total += each->state_;
  return total;
}

void pulses::explain(stall& found, const std::string& environment) const {
  constexpr std::size_t most_names = 12;
  const std::lock_guard lock(mutex_);
  std::vector<std::size_t> stuck;
  for (const pulse* each : living_) {
    if (each->state_ % 2 == 1) stuck.push_back(each->agent_);
  }
  if (stuck.empty()) return;

  std::ranges::sort(stuck);
  std::string names = stuck.size() == 1 ? "agent" : "agents";
  for (std::size_t at = 0; at < std::min(stuck.size(), most_names); ++at) {
    names.append(at == 0 ? " " : ", ").append(std::to_string(stuck[at]));
  }
  if (stuck.size() > most_names) {
    names += " and " + std::to_string(stuck.size() - most_names) + " more";
  }
  found = {names + " had not returned from " + environment, std::move(stuck)};
}

}  // namespace lockstep::rl::detail
