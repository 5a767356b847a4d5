#pragma once

#include <functional>
#include <optional>

#include <lockstep/layout.hpp>
#include <lockstep/stall.hpp>

namespace lockstep {

struct barrier_options {
  /// Where the participants run, such as `rt.layout()`. It shapes the tree of `barrier<>` and
  /// `tournament_barrier`, and pins nothing. Unset, they are taken to be compact on this machine.
  std::optional<lockstep::layout> layout = std::nullopt;

  stall_options stall = {};

  /// Called every few milliseconds by each participant that has gone to sleep in a wait, as to look
  /// for Ctrl-C. If it throws, the barrier breaks and the exception comes out of that wait.
  std::function<void()> while_waiting = {};
};

}  // namespace lockstep
