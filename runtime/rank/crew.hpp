#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <lockstep/detail/byte_buffer.hpp>
#include <lockstep/detail/membership.hpp>
#include <lockstep/range.hpp>

#include "workers/fiber_scheduler.hpp"

namespace lockstep::detail {

class station;

/// A group's ranks on one worker. They meet here without any atomic operation, and only the last to
/// arrive goes on to meet the other crews.
struct alignas(line_pair) crew {
  /// Its ranks' parts in one call, added up for a trace.
  struct tally {
    static constexpr std::uint64_t no_call = UINT64_MAX;

    std::uint64_t call = no_call;
    tracing::ticks arrival = 0;
    tracing::ticks compute = 0;
    tracing::ticks longest = INT64_MIN;
    std::size_t busiest = 0;
    traffic bytes = {};
    /// When a wait for another process ended, if this crew had one, and for which.
    tracing::ticks latecomer_arrival = 0;
    std::size_t latecomer = 0;
  };

  /// Counts a rank in, and says whether it was the last.
  bool arrive(std::uint64_t call_signature) noexcept {
    if (arrived > 0 && call_signature != signature) disagrees = true;
    signature = call_signature;
    return ++arrived == ranks.size();
  }

  /// Notes that the current fiber is a rank that is about to block until `release`.
  void park(std::size_t rank) noexcept { parked[rank - ranks.start()] = &fibers->current(); }

  /// Wakes the ranks in order, so that what they send is in order already.
  void release() noexcept {
    if (std::exchange(arrived, 0) == 0) return;
    for (fiber*& each : parked) {
      if (each != nullptr) fibers->wake(*std::exchange(each, nullptr));
    }
  }

  std::size_t index = 0;
  range ranks;
  station* base = nullptr;
  fiber_scheduler* fibers = nullptr;  // null until the first rank comes to its worker
  std::vector<fiber*> parked;
  std::size_t arrived = 0;
  std::uint64_t signature = 0;
  bool disagrees = false;
  std::uint64_t meetings = 0;  // that succeeded
  byte_buffer result;
  tally traced;
};

}  // namespace lockstep::detail
