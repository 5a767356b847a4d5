#pragma once

#include <cstddef>
#include <exception>
#include <mutex>
#include <string>
#include <vector>

#include <lockstep/detail/first_failure.hpp>
#include <lockstep/detail/function_ref.hpp>
#include <lockstep/detail/pair_line.hpp>
#include <lockstep/rank.hpp>

#include "collective/reduction_tree.hpp"
#include "rank/roll_call.hpp"
#include "workers/pool.hpp"

namespace lockstep::detail {

/// The ranks of one `runtime::run`, their meeting places, and what happens when one fails.
class team {
 public:
  /// Runs `body` as `ranks` ranks, and throws the first failure.
  static void run(pool& workers, std::size_t ranks, function_ref<void(rank&)> body);

 private:
  friend rank;

  team(pool& workers, std::size_t ranks);
  void play(std::size_t id, function_ref<void(rank&)> body) noexcept;

  void fail(std::exception_ptr cause, std::string summary) noexcept;
  void fail_by_exception(std::size_t id);
  void fail_by_mismatch(std::size_t witness);

  /// Makes the calling rank unwind, unless it is doing so already.
  void abandon(std::size_t id) const;

  first_failure failure_;
  pair_line pair_;
  roll_call ranks_;
  reduction_tree tree_;
  crowding crowd_;
  std::vector<int> exceptions_at_start_;  // the caller of `run` may itself be unwinding
  std::mutex mutex_;
  std::string summary_;  // set before `failure_`
};

}  // namespace lockstep::detail
