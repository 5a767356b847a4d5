#pragma once

#include <atomic>
#include <cstdint>

#include <lockstep/detail/wait.hpp>

namespace lockstep::detail {

/// A first-come, first-served lock, so that a thread that calls a runtime in a tight loop cannot
/// starve the others. Unlike `std::mutex`, its holder may call `try_lock`.
class call_queue {
 public:
  void lock() {
    const std::uint64_t ticket = issued_++;
    const auto is_served = [&] { return served_ == ticket; };
    // The call ahead is using the cores, so spinning would only slow it.
    if (!is_served()) asleep_.sleep(is_served, never);
  }

  bool try_lock() noexcept {
    std::uint64_t ticket = served_;
    return issued_.compare_exchange_strong(ticket, ticket + 1);
  }

  void unlock() noexcept {
    ++served_;
    asleep_.wake_all();
  }

 private:
  std::atomic<std::uint64_t> issued_ = 0;
  std::atomic<std::uint64_t> served_ = 0;
  sleepers asleep_;
};

}  // namespace lockstep::detail
