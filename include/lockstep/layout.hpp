#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <lockstep/range.hpp>
#include <lockstep/topology.hpp>

namespace lockstep {

/// Which CPUs get workers when there are more than enough. Every placement fills fast cores, then
/// efficiency cores, then SMT siblings.
enum class placement {
  compact,  ///< Close together: the cheapest barriers.
  spread,   ///< Dealt out over packages, NUMA nodes and caches: the most bandwidth and cache.
  none,     ///< Not pinned. The trees are shaped as for `compact`.
};

/// A part of the machine and the workers in it.
struct domain {
  /// Levels that hold the same workers are one domain: "package 0, NUMA node 0".
  std::string name;
  range workers;
  /// These divide `workers` in order. Empty when the workers share one CPU.
  std::vector<domain> children;
};

/// Workers laid out on a machine and numbered in topology order, so that every domain holds a run
/// of consecutive workers. Barriers, reductions and stealing all follow its tree. It is immutable,
/// and safe to share between threads.
class layout {
 public:
  /// The most workers that a layout or a runtime can have.
  static constexpr std::size_t max_workers = 16'384;

  /// Zero workers means `machine.default_workers()`. With more workers than CPUs, some share one.
  /// Throws `error` above `max_workers`.
  explicit layout(topology machine, std::size_t workers = 0, placement policy = placement::compact);

  const topology& machine() const noexcept { return machine_; }
  std::size_t workers() const noexcept { return cpus_.size(); }

  /// Each worker's CPU.
  std::span<const cpu> cpus() const noexcept { return {cpus_.data(), cpus_.size()}; }

  /// The domain tree, cut down to the CPUs in use.
  const domain& tree() const noexcept { return tree_; }

 private:
  friend detail::machine;
  layout(topology machine, std::size_t workers, placement policy, std::span<const unsigned> jobs);

  topology machine_;
  std::vector<cpu> cpus_;
  domain tree_;
};

}  // namespace lockstep
