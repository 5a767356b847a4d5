// With relays, the process that a wait is held up by is seldom the one that it waits for. So a
// process that has waited a while tells its followers whom it blames, and they pass the blame on.
#pragma once

#include <chrono>
#include <cstddef>
#include <vector>

#include <lockstep/detail/wait.hpp>

#include "cluster/mpi/switchboard.hpp"

namespace lockstep::detail::mpi {

/// In turn. Replaces each of `awaited` that is itself waiting with those that it blames. The result
/// ascends.
std::vector<std::size_t> blame(const line& on, const std::vector<std::size_t>& awaited);

/// What one process has told its followers. Its calls are made in turn.
class hints {
 public:
  hints(switchboard& board, const line& on) noexcept : board_(board), line_(on) {}

  bool is_due(std::chrono::nanoseconds waited) const noexcept;
  void give(std::vector<std::size_t> blamed);
  /// At the end of a wait.
  void withdraw();

 private:
  switchboard& board_;
  const line& line_;
  std::vector<std::size_t> given_;
  deadline given_at_ = {};
};

}  // namespace lockstep::detail::mpi
