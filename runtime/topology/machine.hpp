#pragma once

#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <hwloc.h>

#include <lockstep/layout.hpp>
#include <lockstep/topology.hpp>

namespace lockstep::detail {

inline std::shared_ptr<hwloc_topology> new_hwloc() {
  hwloc_topology_t created = nullptr;
  if (hwloc_topology_init(&created) != 0) throw std::bad_alloc();
  return {created, hwloc_topology_destroy};
}

/// What a `topology` knows, with the parts that are not public.
struct machine {
  /// The names of the parts that hold a CPU, from the whole machine down to the CPU itself.
  using path = std::vector<std::string>;

  std::shared_ptr<hwloc_topology> hwloc;
  topology::part_counts counts;
  std::vector<cpu> cpus;
  std::vector<path> paths;  // one for each of `cpus`
  std::optional<double> quota;
  bool is_this_machine = false;

  static const machine& of(const topology& source) noexcept { return *source.machine_; }

  /// A layout where `jobs[i]` other jobs run on `where.cpus()[i]`. Idle CPUs are taken first.
  static layout among_jobs(topology where, std::size_t workers, placement policy,
                           std::span<const unsigned> jobs) {
    return {std::move(where), workers, policy, jobs};
  }

  topology publish() && { return topology(std::make_shared<const machine>(std::move(*this))); }
};

}  // namespace lockstep::detail
