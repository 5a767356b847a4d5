#pragma once

#include <cstddef>
#include <stop_token>

#include <lockstep/collective_options.hpp>

namespace lockstep {

struct run_options {
  /// Bytes of stack for each fiber, from 16 KiB to 1 GiB. Only the pages that a fiber reaches take
  /// memory, and an overflow faults at once.
  std::size_t stack_size = std::size_t{256} << 10;

  /// A request makes every rank unwind from its next collective call or wait, and `run` throw
  /// `cancelled`.
  std::stop_token stop = {};

  collective_options collectives = {};
};

}  // namespace lockstep
