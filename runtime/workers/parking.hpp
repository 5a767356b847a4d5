#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <oneapi/tbb/task_group.h>

#include <lockstep/detail/wait.hpp>
#include <lockstep/function_ref.hpp>

namespace lockstep::detail {

/// Lends idle workers to oneTBB. A parked worker waits on a task group that holds one deferred
/// task, so it steals the arena's tasks and sleeps when there are none. Destroying that task
/// recalls it.
class parking {
 public:
  explicit parking(std::size_t workers) : bays_(workers) {}

  /// Parks the calling worker until it is recalled, unless `ready` holds once it can be. Whoever
  /// makes `ready` true does so with a seq_cst write, and then recalls.
  void park(std::size_t worker, function_ref<bool()> ready);

  void recall(std::size_t worker) noexcept;

  /// Recalls the wanted helpers, starting after `worker`. When none is parked, it is one read.
  void recall_helpers(std::size_t worker, function_ref<bool(std::size_t)> is_wanted) noexcept;

 private:
  enum class status : std::uint8_t { empty, parked, being_recalled };

  struct alignas(line_pair) bay {
    std::atomic<status> state = status::empty;
    tbb::task_handle anchor;
  };

  std::vector<bay> bays_;
  alignas(line_pair) std::atomic<std::size_t> parked_ = 0;
};

}  // namespace lockstep::detail
