#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

#include <lockstep/detail/wait.hpp>

namespace lockstep::detail {

/// Tells whether another worker is near or far, by timing a read of a line that it has just
/// written. The topology cannot tell: a virtual machine's host moves its cores about and does not
/// say so.
///
/// All workers call `send` before the same meeting. If it returns true, they `receive` afterwards.
class distance_gauge {
 public:
  bool send() noexcept {
    const std::uint32_t call = calls_++;
    if (call >= most_votes && call % period != 0) return false;
    beacon_.store(call, std::memory_order_relaxed);  // only the line's journey matters
    return true;
  }

  void receive(const distance_gauge& other) noexcept {
    const deadline start = clock::now();
    const deadline before = clock::now();
    other.beacon_.load();
    const clock::duration transfer = (clock::now() - before) - (before - start);
    votes_ = std::clamp(votes_ + (transfer > far ? 1 : -1), -1, 2);
  }

  bool is_far() const noexcept { return votes_ > 0; }

 private:
  // A shared L3 cache answers in 20 to 70 ns, and another die or socket in 100 or more.
  static constexpr clock::duration far = std::chrono::nanoseconds(90);
  // A reading costs about 100 ns, and one alone is not believed.
  static constexpr std::uint32_t period = 8;
  static constexpr std::uint32_t most_votes = 3;

  std::uint32_t calls_ = 0;
  int votes_ = -1;
  alignas(line_pair) std::atomic<std::uint32_t> beacon_ = 0;
};

}  // namespace lockstep::detail
