#include "sync/stall_reporter.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <sstream>

#include <lockstep/error.hpp>

#include "os/environment.hpp"
#include "tuning/active_tuning.hpp"

namespace lockstep::detail {
namespace {

std::chrono::duration<double> default_timeout() {
  const std::string_view text = support::setting("LOCKSTEP_STALL_TIMEOUT");
  if (text.empty()) return std::chrono::minutes(1);

  double seconds = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), seconds);
  if (failure != std::errc() || end != text.end() || !(seconds >= 0)) {
    throw error("LOCKSTEP_STALL_TIMEOUT is \"" + std::string(text) +
                "\"; set it to a number of seconds, such as 2.5, or to 0 for no reports");
  }
  return std::chrono::duration<double>(seconds);
}

}  // namespace

stall_reporter::stall_reporter(const stall_options& options)
    : timeout_(options.timeout ? *options.timeout : default_timeout()), handler_(options.handler) {
  if (!(timeout_.count() >= 0)) throw error("a stall timeout cannot be negative; zero means never");
  // Every barrier and runtime makes a reporter, whereas a wait has no way to refuse a setting.
  support::require_usable_tuning();
}

void stall_reporter::report(stall found) const noexcept {
  try {
    std::ostringstream message;
    message << "stalled for " << timeout_.count() << " s: " << found.message;
    found.message = message.str();
    if (handler_) {
      handler_(found);
    } else {
      std::fprintf(stderr, "lockstep: %s\n", found.message.c_str());
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): a report must not end the wait that it is about
  }
}

bool light_sleeper::sleep(sleepers& asleep, function_ref<bool()> ready, deadline until) const {
  if (!while_waiting_) return asleep.sleep(ready, until);
  while (true) {
    const deadline next_call = std::min(until, clock::now() + while_waiting_interval);
    if (asleep.sleep(ready, next_call)) return true;
    while_waiting_(clock::now() - start_);
    if (next_call == until) return ready();
  }
}

std::string name_indexes(std::string_view noun, std::span<const std::size_t> indexes) {
  constexpr int most_runs = 12;
  std::string text = std::string(noun) + (indexes.size() == 1 ? " " : "s ");
  std::size_t at = 0;
  for (int runs = 0; at < indexes.size() && runs < most_runs; ++runs) {
    std::size_t last = at;
    while (last + 1 < indexes.size() && indexes[last + 1] == indexes[last] + 1) ++last;
    text += (at == 0 ? "" : ", ") + std::to_string(indexes[at]);
    if (last > at) text += "-" + std::to_string(indexes[last]);
    at = last + 1;
  }
  if (at < indexes.size()) text += " and " + std::to_string(indexes.size() - at) + " more";
  return text;
}

}  // namespace lockstep::detail
