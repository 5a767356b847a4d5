#pragma once

#include <cstddef>
#include <functional>

#include <lockstep/indexed_barrier.hpp>

namespace lockstep {

/// The sense-reversing barrier: participants count themselves in and watch one word for the phase
/// to turn. It assumes nothing about where they run. Above sixteen participants the count is split
/// into groups of consecutive indexes, so that they do not all write one cache line.
class sense_barrier : public indexed_barrier {
 public:
  /// Throws `error` unless there are from 1 to `max_participants`.
  explicit sense_barrier(std::size_t participants, std::function<void()> completion = {},
                         const barrier_options& options = {});
};

}  // namespace lockstep
