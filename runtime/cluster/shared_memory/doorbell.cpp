#include "cluster/shared_memory/doorbell.hpp"

#include <algorithm>
#include <climits>
#include <ctime>
#include <utility>

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace lockstep::detail::shm {

void doorbell::await(function_ref<bool()> ready, crowding crowd, look_function look) {
  constexpr std::chrono::nanoseconds longest_sleep = std::chrono::milliseconds(20);
  bool has_lingered = false;
  for (const deadline start = clock::now(); !ready();) {
    const std::chrono::nanoseconds allowed = look(clock::now() - start);
    if (allowed.count() <= 0) continue;
    if (std::exchange(has_lingered, true)) {
      sleep(ready, std::min(allowed, longest_sleep));
    } else if (linger_regardless(ready, crowd)) {
      return;
    }
  }
}

void doorbell::sleep(function_ref<bool()> ready, std::chrono::nanoseconds limit) {
  const std::uint32_t seen = word_.fetch_or(someone_asleep) | someone_asleep;
  if (ready()) return;
  const timespec under_a_second{.tv_sec = 0, .tv_nsec = limit.count()};
  syscall(SYS_futex, &word_, FUTEX_WAIT, seen, &under_a_second, nullptr, 0);
}

void doorbell::wake(std::uint32_t seen) noexcept {
  // Adding one lowers the flag and counts the wake-up. A waker that loses leaves it to the winner.
  if (word_.compare_exchange_strong(seen, seen + 1)) {
    syscall(SYS_futex, &word_, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
  }
}

}  // namespace lockstep::detail::shm
