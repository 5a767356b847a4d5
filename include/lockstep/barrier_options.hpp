#pragma once

#include <optional>

#include <lockstep/layout.hpp>
#include <lockstep/stall.hpp>

namespace lockstep {

struct barrier_options {
  /// Where the participants run, such as `rt.layout()`. It shapes the tree of `barrier<>` and
  /// `tournament_barrier`, and pins nothing. Unset, they are taken to be compact on this machine.
  std::optional<lockstep::layout> layout = std::nullopt;

  stall_options stall = {};

  /// For each participant that waits. If it throws, the barrier breaks.
  wait_callback while_waiting = {};
};

}  // namespace lockstep
