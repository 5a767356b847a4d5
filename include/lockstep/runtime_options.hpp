#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <lockstep/layout.hpp>
#include <lockstep/stall.hpp>
#include <lockstep/topology.hpp>

namespace lockstep {

struct runtime_options {
  /// The caller counts as one. Zero means one for each usable physical core, within the cgroup's
  /// quota. More workers than CPUs are allowed, and are not pinned.
  std::size_t workers = 0;

  lockstep::placement placement = placement::compact;

  /// Unset, this machine. Another machine's shapes the trees and the default number of workers,
  /// and nothing is pinned.
  std::optional<lockstep::topology> topology = std::nullopt;

  /// The CPUs to choose from, by the operating system's numbers. Empty means all usable ones.
  std::vector<unsigned> cpus = {};

  /// Whether the calling thread moves to worker 0's CPU while its call lasts.
  bool pin_caller = true;

  stall_options stall = {};
};

}  // namespace lockstep
