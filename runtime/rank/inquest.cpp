#include "rank/inquest.hpp"

#include <algorithm>
#include <exception>
#include <vector>

#include <pthread.h>

#include <lockstep/error.hpp>

#include "rank/team.hpp"

namespace lockstep::detail {

inquest::~inquest() {
  is_dismissed_ = true;
  asleep_.wake_all();
  if (thread_.joinable()) thread_.join();
}

void inquest::join_in() {
  std::call_once(has_thread_, [this] {
    thread_ = std::thread([this] { players_.host().beside_workers([this] { serve(); }); });
  });
  is_due_ = true;
  asleep_.wake_all();
}

// Most inquests are cut short by the end of the run. Any other cause reaches the ranks by itself.
void inquest::serve() noexcept {
  pthread_setname_np(pthread_self(), "lockstep-check");
  try {
    while (asleep_.sleep([this] { return is_due_ || is_dismissed_; }, never) && !is_dismissed_) {
      is_due_ = false;
      hold();
    }
  } catch (const std::exception& cause) {
    others_.gate->wire().fail(cause.what());
  }
}

// The others may not join in for hours, so this costs next to nothing rather than end promptly.
std::chrono::nanoseconds inquest::look(const transport& /*waiting*/,
                                       std::chrono::nanoseconds waited) {
  const auto nap = std::min<clock::duration>(waited, chores::long_wait);
  if (asleep_.sleep([this] { return is_dismissed_.load(); }, clock::now() + nap))
    throw error("the run has ended");
  return {};
}

void inquest::hold() {
  using standing = roll_call::standing;
  constexpr std::size_t long_enough = 2000;
  const range processes(0, others_.gate->processes());
  const std::string waits = players_.ranks().testify([&](std::vector<standing>& own) {
    std::ranges::sort(own, {}, &standing::key);
    others_.tell_all(0, std::as_bytes(std::span(own)), *this);
    for (const std::size_t process : processes) {
      for (const standing theirs : others_.told_by<standing>(process)) {
        const auto same = std::ranges::lower_bound(own, theirs.key, {}, &standing::key);
        if (same == own.end() || same->key != theirs.key) continue;
        same->fewest_calls = std::min(same->fewest_calls, theirs.fewest_calls);
      }
    }
  });

  others_.tell_all(0, std::as_bytes(std::span(waits)), *this);
  std::string all;
  for (const std::size_t process : processes) {
    const std::span<const char> theirs = others_.told_by<char>(process);
    if (theirs.empty()) return;
    if (all.size() > long_enough) continue;
    all.append(all.empty() ? "" : "; ").append(theirs.begin(), theirs.end());
    if (all.size() > long_enough) all += "; and more";
  }
  players_.fail_by_hearsay(error("ranks are waiting for each other in superstep " +
                                 std::to_string(players_.ranks().latest_superstep()) + ": " + all));
}

}  // namespace lockstep::detail
