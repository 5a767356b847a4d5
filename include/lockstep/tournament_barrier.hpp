#pragma once

#include <cstddef>
#include <functional>

#include <lockstep/indexed_barrier.hpp>

namespace lockstep {

/// A tournament in the shape of the machine. Participants meet their neighbours in a shared cache
/// first; the last to arrive at a match advances, so `arrive` never blocks; and the champion
/// releases everyone. One arrival a phase leaves each cache, NUMA node and package.
///
/// Participant `i` is taken to run where worker `i` of `options.layout` does. It is correct
/// wherever they run.
class tournament_barrier : public indexed_barrier {
 public:
  /// Throws `error` unless there are from 1 to `max_participants`.
  explicit tournament_barrier(std::size_t participants, std::function<void()> completion = {},
                              const barrier_options& options = {});
};

}  // namespace lockstep
