#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <thread>

#include <lockstep/detail/wait.hpp>

#include "transport/gateway.hpp"

namespace lockstep::detail {

class async_queue;

/// A thread that carries out the asynchronous calls of a group that spans processes, in order, on a
/// branch of its own. A call that another process waits for thus goes on whatever the ranks here
/// do.
class courier {
 public:
  /// Throws `error` if there is no thread to be had.
  courier(async_queue& calls, std::shared_ptr<gateway> group);

  /// Gives up a call that is under way, which fails the run.
  ~courier();
  courier(const courier&) = delete;
  courier& operator=(const courier&) = delete;

  /// Once all the ranks here have started the call.
  void hand_over(std::uint64_t ticket) noexcept;

 private:
  class trip;

  void serve() noexcept;
  bool await(std::uint64_t ticket);
  void open_branch(lookout& watch);

  async_queue& calls_;
  std::shared_ptr<gateway> group_;  // until the branch is made
  std::unique_ptr<gateway> branch_;
  workspace room_;
  std::atomic<std::uint64_t> handed_over_ = 0;
  std::atomic<bool> is_dismissed_ = false;
  sleepers asleep_;
  std::thread thread_;
};

}  // namespace lockstep::detail
