#include "workers/watchdog.hpp"

#include <algorithm>
#include <utility>

#include <pthread.h>

namespace lockstep::detail {

watchdog::watchdog(const stall_options& options) : stalls_(options) {
  if (stalls_.is_enabled()) thread_ = std::thread([this] { patrol(); });
}

watchdog::~watchdog() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_dismissed_ = true;
  }
  alarm_.notify_one();
  thread_.join();
}

void watchdog::turn_to(const subject* work) {
  const std::lock_guard lock(mutex_);
  subject_ = work;
  ++turns_;
  if (std::exchange(is_dozing_, false)) alarm_.notify_one();
}

void watchdog::patrol() {
  pthread_setname_np(pthread_self(), "lockstep-watch");
  using seconds = std::chrono::duration<double>;
  constexpr std::uint64_t looks_per_timeout = 4;
  const seconds interval = std::max(stalls_.timeout() / looks_per_timeout, seconds(1e-3));

  std::pair<std::uint64_t, std::uint64_t> last_seen(UINT64_MAX, 0);
  std::uint64_t looks_without_change = 0;
  std::unique_lock lock(mutex_);
  while (!is_dismissed_) {
    const std::pair seen(turns_, subject_ != nullptr ? subject_->progress() : 0);
    looks_without_change = std::exchange(last_seen, seen) == seen ? looks_without_change + 1 : 0;

    if (subject_ == nullptr && looks_without_change > 0) {
      is_dozing_ = true;
      alarm_.wait(lock, [this] { return !is_dozing_ || is_dismissed_; });
      continue;
    }
    if (subject_ != nullptr && looks_without_change == looks_per_timeout) {
      if (auto found = subject_->diagnose()) {
        lock.unlock();
        stalls_.report(std::move(*found));
        lock.lock();
      }
    }
    alarm_.wait_until(lock, deadline_after(interval), [this] { return is_dismissed_; });
  }
}

}  // namespace lockstep::detail
