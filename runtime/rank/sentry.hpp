#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "rank/ledger.hpp"
#include "transport/gateway.hpp"
#include "workers/fiber_scheduler.hpp"

namespace lockstep::detail {

class team;

/// How one call of a run waits for other processes. It ends the wait if the run fails here, lets
/// the worker's other fibers and chores run, and notes in the ledger who is missing.
class sentry : public lookout {
 public:
  /// `call` is its number in the ledger. `fibers` is null on a thread that has none.
  sentry(team& players, ledger& calls, std::uint64_t call, const gateway& gate,
         fiber_scheduler* fibers) noexcept
      : players_(players), calls_(calls), call_(call), gate_(gate), fibers_(fibers) {}
  sentry(const sentry&) = delete;
  sentry& operator=(const sentry&) = delete;

  std::chrono::nanoseconds look(const transport& waiting, std::chrono::nanoseconds waited) override;

 protected:
  ~sentry() {
    if (has_noted_) calls_.note({});
  }

  /// While a trace is recording: a process that was missing at the latest look.
  std::optional<std::size_t> latecomer;

 private:
  void note_absence(const transport& waiting);

  team& players_;
  ledger& calls_;
  std::uint64_t call_;
  const gateway& gate_;
  fiber_scheduler* fibers_;
  bool has_noted_ = false;
  deadline next_note_ = {};
};

}  // namespace lockstep::detail
