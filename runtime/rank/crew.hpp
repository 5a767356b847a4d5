#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <lockstep/range.hpp>

#include "workers/fiber_scheduler.hpp"

namespace lockstep::detail {

/// The ranks of one worker. They meet here without any atomic operation, and only the last to
/// arrive goes on to meet the other workers.
struct crew {
  crew(std::size_t index, range own, fiber_scheduler& scheduler)
      : worker(index), ranks(own), fibers(scheduler), parked(own.size()) {}

  /// Counts a rank in, and says whether it was the last.
  bool arrive(std::uint64_t call_signature) noexcept {
    if (arrived > 0 && call_signature != signature) disagrees = true;
    signature = call_signature;
    return ++arrived == ranks.size();
  }

  /// Notes that the current fiber is a rank that is about to block until `release`.
  void park(std::size_t rank) noexcept { parked[rank - ranks.start()] = &fibers.current(); }

  /// Wakes the ranks in order, so that what they send is in order already.
  void release() noexcept {
    if (std::exchange(arrived, 0) == 0) return;
    for (fiber*& each : parked) {
      if (each != nullptr) fibers.wake(*std::exchange(each, nullptr));
    }
  }

  std::size_t worker;
  range ranks;
  fiber_scheduler& fibers;
  std::vector<fiber*> parked;
  std::size_t arrived = 0;
  std::uint64_t signature = 0;
  bool disagrees = false;
  std::uint64_t meetings = 0;  // that succeeded
  std::vector<std::byte> result;
};

}  // namespace lockstep::detail
