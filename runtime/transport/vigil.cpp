#include "transport/vigil.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace lockstep::detail {

std::chrono::nanoseconds vigil::look(const transport& waiting, std::chrono::nanoseconds waited) {
  if (waited < last_look_) last_look_ = last_call_ = {};  // another wait has begun
  const std::chrono::nanoseconds before = std::exchange(last_look_, waited);
  if (reporter_.is_enabled() && before < reporter_.timeout() && waited >= reporter_.timeout()) {
    reporter_.report({.message = describe_wait(waiting), .missing = waiting.missing()});
  }
  if (while_waiting_ && waited - last_call_ >= while_waiting_interval) {
    last_call_ = waited;
    while_waiting_(waited);
  }
  return while_waiting_interval;
}

std::string vigil::describe_wait(const transport& waiting) const {
  constexpr std::size_t most_named = 8;
  const std::vector<std::size_t> missing = waiting.missing();
  std::string text = describe_call() + ", and is waiting for ";
  for (std::size_t at = 0; at < std::min(missing.size(), most_named); ++at) {
    text += (at == 0 ? "" : ", ") + waiting.name_of(missing[at]);
  }
  if (missing.empty()) text += "the others";
  if (missing.size() > most_named) {
    text += " and " + std::to_string(missing.size() - most_named) + " more";
  }
  return text;
}

}  // namespace lockstep::detail
