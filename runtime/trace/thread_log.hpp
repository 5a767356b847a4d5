#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "topology/prefetch.hpp"
#include "trace/record.hpp"

namespace lockstep::detail::tracing {

/// One thread's latest records, in a ring. Whoever holds the recorder's mutex may empty it.
/// Each index has one writer at a time, which reads it relaxed.
class thread_log {
 public:
  /// Enough records to hide the cache misses of reading them on another core, and few enough that
  /// adding them up holds nobody for more than some microseconds.
  static constexpr std::uint32_t batch = 128;
  static constexpr std::uint32_t capacity = 4 * batch;

  explicit thread_log(std::uint16_t number) noexcept : number_(number) {}

  std::uint16_t number() const noexcept { return number_; }

  /// For the owner. It looks at the reader's line only when the answer may be yes.
  bool holds(std::uint32_t count) noexcept {
    const std::uint32_t written = written_.load(std::memory_order_relaxed);
    if (written - known_read_ < count) return false;
    known_read_ = read_.load(std::memory_order_acquire);  // pairs with `drain`
    return written - known_read_ >= count;
  }

  /// For the owner, unless it `holds(capacity)`.
  void add(const record& made) noexcept {
    const std::uint32_t at = written_.load(std::memory_order_relaxed);
    ring_[at % capacity] = made;
    ring_[at % capacity].thread = number_;
    written_.store(at + 1, std::memory_order_release);  // pairs with `drain`
    // The last reader still has these lines, and a barrier's atomic add would wait for them.
    const record& later = ring_[(at + 2) % capacity];
    prefetch_to_write(&later);
    prefetch_to_write(&later.received);
  }

  template <class Take>
  void drain(const Take& take) {
    const std::uint32_t first = read_.load(std::memory_order_relaxed);
    const std::uint32_t end = written_.load(std::memory_order_acquire);  // pairs with `add`
    if (first == end) return;
    for (std::uint32_t at = first; at != end; ++at) {
      __builtin_prefetch(&ring_[at % capacity]);
      __builtin_prefetch(&ring_[at % capacity].received);
    }
    for (std::uint32_t at = first; at != end; ++at) take(ring_[at % capacity]);
    read_.store(end, std::memory_order_release);  // pairs with `holds`
  }

 private:
  alignas(line_pair) std::atomic<std::uint32_t> written_ = 0;
  std::uint32_t known_read_ = 0;
  std::uint16_t number_;
  alignas(line_pair) std::atomic<std::uint32_t> read_ = 0;
  alignas(line_pair) std::array<record, capacity> ring_;
};

}  // namespace lockstep::detail::tracing
