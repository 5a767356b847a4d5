// The conformance suite's one way to reach a transport. Under mpirun, every process runs every
// case, and a group is the first few of them. Otherwise threads stand for processes, and join
// through shared memory.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <lockstep/process_group.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::test {

/// As many as mpirun starts.
inline constexpr std::size_t most_processes = 4;

/// Runs `body` in each process of a new group, and gives everyone what each returned. An exception
/// becomes "threw: " and its message.
using outcomes = std::vector<std::string>;
outcomes in_processes(std::size_t count, const std::function<std::string(process_group&)>& body);

/// So many ranks, over processes of so many workers each.
struct shape {
  std::size_t processes;
  std::size_t ranks;
  std::size_t workers;

  std::string name() const {
    return std::to_string(ranks) + " ranks in " + std::to_string(processes) + " processes of " +
           std::to_string(workers) + " workers";
  }
};

/// Unpinned, with two workers to a NUMA node.
runtime_options with_workers(std::size_t workers);

/// Runs ranks in that shape. A rank returns what went wrong, if anything, and this returns the lot,
/// or "none".
std::string faults_of(const shape& layout, const std::function<std::string(rank&)>& body,
                      run_options options = {});

}  // namespace lockstep::test

/// In a body that returns what went wrong. It carries on, so that the ranks' calls still match.
#define EXPECT(faults, condition) \
  ((faults) += (condition) ? "" : "line " + std::to_string(__LINE__) + ": " #condition "; ")
