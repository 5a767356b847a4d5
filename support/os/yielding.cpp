#include "os/yielding.hpp"

#include <algorithm>
#include <utility>

#include <sched.h>

namespace lockstep::support {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

// A yield this long gave a whole time slice to a busy stranger, where a sleeper would have been
// woken ahead of it. After two in quick succession, yielding stops for long enough to make the
// loss a small share.
constexpr steady_clock::duration lost_slice = 700us;
constexpr int abstinence_per_loss = 32;
constexpr steady_clock::duration longest_abstinence = 250ms;

[[gnu::tls_model("initial-exec")]] constinit thread_local steady_clock::time_point no_yields_before;

}  // namespace

bool yield_until(function_ref<bool()> ready, std::chrono::nanoseconds budget) {
  steady_clock::time_point& allowed_from = no_yields_before;
  auto now = steady_clock::now();
  for (const auto until = now + budget; now < until && now >= allowed_from;) {
    if (ready()) return true;
    sched_yield();
    const auto before = std::exchange(now, steady_clock::now());
    if (const auto lost = now - before; lost > lost_slice) {
      const bool is_again = before - allowed_from < lost;
      allowed_from =
          now + std::min(lost * (is_again ? abstinence_per_loss : 0), longest_abstinence);
    }
  }
  return ready();
}

bool abstains_from_yielding() noexcept { return steady_clock::now() < no_yields_before; }

void forget_lost_slices() noexcept { no_yields_before = {}; }

}  // namespace lockstep::support
