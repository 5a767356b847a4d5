#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include <lockstep/detail/wait.hpp>

namespace lockstep::detail {

/// Where exactly two ranks meet. Each writes a note of its call and a small value, and reads the
/// other's, all in one cache line: a meeting is one transfer where the tree needs three.
///
/// Odd and even calls use different slots, because a rank can be at most one call ahead.
class alignas(line_pair) pair_line {
 public:
  /// The end of the meeting's number above most of its signature. Equal notes are matching calls.
  static constexpr std::uint64_t note(std::uint64_t call, std::uint64_t signature) noexcept {
    return call << 56 | signature >> 8;
  }
  static constexpr bool is_same_call(std::uint64_t a, std::uint64_t b) noexcept {
    return a >> 56 == b >> 56;
  }

  struct slot {
    std::uint64_t value = 0;  // published by the note
    std::atomic<std::uint64_t> note = 0;
  };

  slot& of(std::size_t rank, std::uint64_t call) noexcept { return slots_[call % 2 * 2 + rank]; }
  sleepers& asleep() noexcept { return asleep_; }

 private:
  std::array<slot, 4> slots_;
  alignas(line_pair) sleepers asleep_;
};

}  // namespace lockstep::detail
