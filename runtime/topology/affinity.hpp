#pragma once

#include <cstddef>
#include <system_error>

#include <lockstep/topology.hpp>

#include "topology/cpu_set.hpp"

namespace lockstep::detail {

/// The calling thread's affinity mask, as it was before any `scoped_pin`.
cpu_set inherited_mask();

/// How many CPUs the program's threads may be running on. A thread that has pinned itself often
/// makes a barrier for threads pinned elsewhere, so the mask that the program started with counts.
std::size_t program_cpu_count();

/// Keeps the calling thread on some CPUs, and gives it its mask back afterwards.
class scoped_pin {
 public:
  scoped_pin(const topology& machine, const cpu_set& cpus);
  ~scoped_pin();
  scoped_pin(const scoped_pin&) = delete;
  scoped_pin& operator=(const scoped_pin&) = delete;

  /// Why the system refused, in which case the thread runs as it did before.
  std::error_code refusal() const noexcept { return refusal_; }

 private:
  hwloc_topology_t hwloc_;
  cpu_set before_;
  std::error_code refusal_;
};

}  // namespace lockstep::detail
