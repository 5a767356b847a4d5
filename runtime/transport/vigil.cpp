#include "transport/vigil.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace lockstep::detail {

std::chrono::nanoseconds vigil::look(const transport& waiting, std::chrono::nanoseconds waited) {
  // Often enough for Ctrl-C to feel immediate.
  constexpr std::chrono::nanoseconds interval = std::chrono::milliseconds(10);

  if (waited < last_look_) last_look_ = last_call_ = {};  // another wait has begun
  const std::chrono::nanoseconds before = std::exchange(last_look_, waited);
  if (reporter_.is_enabled() && before < reporter_.timeout() && waited >= reporter_.timeout()) {
    constexpr std::size_t most_named = 8;
    stall found{.message = describe_call() + ", and is waiting for ", .missing = waiting.missing()};
    for (std::size_t at = 0; at < std::min(found.missing.size(), most_named); ++at) {
      found.message += (at == 0 ? "" : ", ") + waiting.name_of(found.missing[at]);
    }
    if (found.missing.empty()) found.message += "the others";
    if (found.missing.size() > most_named) {
      found.message += " and " + std::to_string(found.missing.size() - most_named) + " more";
    }
    reporter_.report(std::move(found));
  }
  if (while_waiting_ && waited - last_call_ >= interval) {
    last_call_ = waited;
    while_waiting_(waited);
  }
  return interval;
}

}  // namespace lockstep::detail
