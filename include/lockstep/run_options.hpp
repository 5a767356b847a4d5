#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <stop_token>

#include <lockstep/collective_options.hpp>
#include <lockstep/stall.hpp>

namespace lockstep {

class process_group;

/// Shows the runtime's watch for stalls the work that it cannot see, such as that of spawned
/// members. Both are called on the watching thread while the run goes on, and must not throw.
struct stall_probe {
  /// A count that changes whenever some of that work gets done.
  std::function<std::uint64_t()> progress = {};
  /// May rewrite a stall before it is reported.
  std::function<void(stall&)> explain = {};
};

struct run_options {
  /// Bytes of stack for each fiber, from 16 KiB to 1 GiB. Only the pages that a fiber reaches take
  /// memory, and an overflow faults at once.
  std::size_t stack_size = std::size_t{256} << 10;

  /// A request makes every rank unwind from its next collective call or wait, and `run` throw
  /// `cancelled`.
  std::stop_token stop = {};

  collective_options collectives = {};

  stall_probe probe = {};

  /// Deals the ranks to these processes in consecutive blocks, at least one to each. All of them
  /// call `run` with the same number of ranks, and none uses the group itself until that returns.
  process_group* across = nullptr;
};

}  // namespace lockstep
