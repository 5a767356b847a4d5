// What the bridge has once in a process, because MPI does: its start, its end and the turn to call.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>

#include <mpi.h>

#include <lockstep/function_ref.hpp>

namespace lockstep::detail::mpi {

/// Held for every call of MPI, and for all the state that transports share. No call blocks.
[[nodiscard]] std::unique_lock<std::mutex> take_turn();

/// Throws `error` with MPI's own words, unless the code is `MPI_SUCCESS`.
void check(int code);

/// Waits for what only calls of MPI can bring about, so there is nothing to sleep on: it spins,
/// yields, and then naps for a small share of the time so far. `look` is as in `lookout`.
void poll_until(function_ref<bool()> ready,
                function_ref<std::chrono::nanoseconds(std::chrono::nanoseconds)> look);

/// Something to be wound up before MPI is finalised. Its calls are made in turn.
class tenant {
 public:
  virtual ~tenant() = default;
  /// Stops all use, whoever still holds it.
  virtual void close() = 0;
  /// Does what it can without waiting, and says whether it is closed and has let go of MPI.
  virtual bool wind_up() = 0;
};

/// Initialises MPI unless that is done. Throws `error` if it is finalised or its thread level is
/// too low. Not in turn.
void open_library();

/// In turn. The tenant lives until it is wound up.
void admit(std::shared_ptr<tenant> newcomer);

/// In turn. A collective call of MPI's that will never end keeps its memory for good.
void abandon(std::shared_ptr<void> memory);

}  // namespace lockstep::detail::mpi
