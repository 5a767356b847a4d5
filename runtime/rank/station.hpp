#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include <lockstep/function_ref.hpp>

#include "collective/job.hpp"
#include "rank/crew.hpp"
#include "workers/fiber_scheduler.hpp"

namespace lockstep::detail {

class async_queue;
class team;

/// One worker's part in a run: its crews, and the asynchronous work that it does while they wait.
/// Only that worker may use it, except where noted.
class station final : private chores {
 public:
  explicit station(team& players) noexcept : players_(players) {}

  void open(fiber_scheduler& fibers) noexcept { fibers_ = &fibers; }
  fiber_scheduler& fibers() const noexcept { return *fibers_; }
  workspace& room() noexcept { return room_; }

  /// From now on, the worker looks after its chores whenever it is idle. One group without
  /// asynchronous calls has none.
  void stay_alert() noexcept { fibers_->take_on(*this); }
  void finish_chores() noexcept;

  void enlist(const std::shared_ptr<crew>& local);

  /// Once the run has failed: wakes the ranks whose crews will now never be complete.
  void release_crews() noexcept;

  /// Helps with a queue's calls, up to a ticket. Any thread may call the second.
  void follow(const std::shared_ptr<async_queue>& queue, std::uint64_t ticket);
  void ask_to_follow(std::shared_ptr<async_queue> queue, std::uint64_t ticket);

  /// Runs work on other ranks' buffers unless the run has failed, and says whether it did.
  ///
  /// This raises a flag and then reads the failure; a rank that has seen the failure waits until
  /// `is_reaching_out` is false. Both are seq_cst, so no rank frees a buffer that is still in use.
  bool reach_out(function_ref<void()> work);
  bool is_reaching_out() const noexcept { return is_reaching_out_; }

 private:
  struct followed {
    std::shared_ptr<async_queue> queue;
    std::uint64_t ticket;
  };

  bool are_due() noexcept override;
  void do_one() noexcept override;
  void after_long_wait() noexcept override;
  void take_requests();

  alignas(line_pair) team& players_;
  fiber_scheduler* fibers_ = nullptr;
  std::atomic<bool> is_reaching_out_ = false;
  bool has_released_ = false;
  workspace room_;
  std::vector<std::weak_ptr<crew>> crews_;
  std::vector<followed> followed_;

  alignas(line_pair) std::atomic<bool> has_requests_ = false;
  std::mutex requests_mutex_;
  std::vector<followed> requests_;
};

}  // namespace lockstep::detail
