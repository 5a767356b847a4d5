#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <lockstep/detail/wait.hpp>

namespace lockstep::detail {

/// Knows whether any thread is still inside a barrier's functions, so that the first thread out may
/// destroy the barrier. A thread marks a seat of its own with plain stores, which cost a crossing
/// next to nothing; a shared counter would double its cache misses.
class occupancy {
 public:
  struct alignas(line_pair) seat {
    std::atomic<std::uint32_t> visits = 0;  // written by the seat's holder alone
    std::atomic<std::uint32_t> guests = 0;  // threads without a seat
    std::atomic<std::uint32_t> memo = 0;    // for the barrier's own use
  };

  /// Marks the calling thread as inside for its lifetime.
  class visit {
   public:
    // Relaxed: the arrival that follows publishes the mark to every thread that it releases.
    visit(seat& place, bool is_holder) noexcept : seat_(place), is_holder_(is_holder) {
      if (is_holder_) [[likely]] {
        seat_.visits.store(seat_.visits.load(std::memory_order_relaxed) + 1,
                           std::memory_order_relaxed);
      } else {
        ++seat_.guests;
      }
    }
    // Release: pairs with the loads in `is_empty`.
    ~visit() {
      if (is_holder_) [[likely]] {
        seat_.visits.store(seat_.visits.load(std::memory_order_relaxed) - 1,
                           std::memory_order_release);
      } else {
        --seat_.guests;
      }
    }
    visit(const visit&) = delete;
    visit& operator=(const visit&) = delete;

    seat& place() const noexcept { return seat_; }

   private:
    seat& seat_;
    bool is_holder_;
  };

  enum class seating : std::uint8_t { by_index, by_thread };
  occupancy(std::size_t participants, seating rule);

  /// With `by_thread`. A thread keeps the first free seat that it finds.
  visit enter() noexcept {
    const auto thread = reinterpret_cast<std::uintptr_t>(&this_thread);
    constexpr std::uint64_t golden_ratio = 0x9E37'79B9'7F4A'7C15;
    const std::size_t first = (thread * golden_ratio) >> hash_shift_;
    // Relaxed: a thread can only match the value that it wrote itself.
    if (holders_[first].load(std::memory_order_relaxed) == thread) [[likely]] {
      return {seats_[first], true};
    }
    return search(thread, first);
  }

  visit enter_as_guest() noexcept { return {seats_.front(), false}; }

  seat& operator[](std::size_t index) noexcept { return seats_[index]; }

  bool is_empty() const noexcept;
  void wait_until_empty() const noexcept;

 private:
  visit search(std::uintptr_t thread, std::size_t first) noexcept;

  std::vector<seat> seats_;
  std::vector<std::atomic<std::uintptr_t>> holders_;  // apart, so that a search reads no busy line
  int hash_shift_;
};

}  // namespace lockstep::detail
