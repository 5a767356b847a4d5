#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace lockstep {
namespace detail {
struct machine;
}

/// One hardware thread, and the parts of the machine that it belongs to.
struct cpu {
  static constexpr int none = -1;

  unsigned id = 0;       ///< The operating system's number, as `taskset` takes it.
  int core = none;       ///< hwloc's logical index, as are `l3` and `package`.
  int l3 = none;         ///< `none` on a machine without one.
  int package = none;    ///< The socket.
  int numa_node = none;  ///< The operating system's number of the nearest memory, if any is local.
  int kind = 0;          ///< 0 for the fastest cores, and higher for efficiency cores.
};

/// A machine's cores, caches, NUMA nodes and packages. Immutable, cheap to copy and safe to share
/// between threads.
class topology {
 public:
  /// What the machine has, as `hwloc-calc --number-of` counts it: parts without a CPU are left out.
  struct part_counts {
    std::size_t packages = 0;
    std::size_t numa_nodes = 0;
    std::size_t l3 = 0;
    std::size_t cores = 0;
    std::size_t pus = 0;
  };

  /// This machine. The usable CPUs are the calling thread's affinity mask, cut by its cpuset. On a
  /// thread that Lockstep has pinned, the mask from before the pinning counts. Throws `error` if
  /// hwloc cannot read it.
  static topology this_machine();

  /// Another machine, saved by `lstopo FILE.xml`. Throws `error` if the file is not one.
  static topology from_xml(const std::string& file);

  /// An imagined machine in hwloc's notation, such as "pack:2 numa:1 l3:8 core:8 pu:2". Throws
  /// `error` if hwloc does not understand it.
  static topology synthetic(const std::string& description);

  /// The same machine with only the CPUs numbered `ids` usable. Throws `error` if there are none,
  /// or if one is not usable here.
  topology restricted_to(std::span<const unsigned> ids) const;

  /// False for a loaded or synthetic machine, which can shape a run but pins nothing.
  bool is_this_machine() const noexcept;

  part_counts counts() const noexcept;

  /// The usable CPUs, with neighbours next to each other.
  std::span<const cpu> cpus() const noexcept;

  /// The CPUs' worth of time that the cgroup allows, if it sets a limit.
  std::optional<double> quota() const noexcept;

  /// One for each usable physical core, cut by the quota, and at least one.
  std::size_t default_workers() const noexcept;

 private:
  friend struct detail::machine;
  explicit topology(std::shared_ptr<const detail::machine> machine) noexcept;

  std::shared_ptr<const detail::machine> machine_;
};

}  // namespace lockstep
