#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include <lockstep/topology.hpp>

namespace lockstep::detail::mpi {

/// The CPUs for one of `sharers` processes that may all use `cpus`: a run of whole cores, and so of
/// whole NUMA nodes where the numbers allow. With fewer cores than processes, neighbours share one.
inline std::vector<unsigned> share_of_cpus(std::span<const cpu> cpus, std::size_t index,
                                           std::size_t sharers) {
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at < cpus.size(); ++at) {
    const int core = cpus[at].core;
    if (at == 0 || core == cpu::none || core != cpus[at - 1].core) starts.push_back(at);
  }
  const std::size_t first = index * starts.size() / sharers;
  const std::size_t last = std::max(first + 1, (index + 1) * starts.size() / sharers);
  starts.push_back(cpus.size());

  std::vector<unsigned> share;
  for (std::size_t at = starts[first]; at < starts[last]; ++at) share.push_back(cpus[at].id);
  return share;
}

}  // namespace lockstep::detail::mpi
