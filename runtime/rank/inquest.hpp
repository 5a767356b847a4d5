// Finds a deadlock that spans processes, as when their ranks wait in different groups.
//
// A process in which a wait has lasted long joins in, on a thread of its own. Once all have, they
// tell each other how far their slowest rank has come in each series of calls. If every rank of the
// run then needs more calls of another than that one has made, none can be the first to go on.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include <lockstep/detail/wait.hpp>

#include "rank/frontier.hpp"

namespace lockstep::detail {

class team;

class inquest final : private lookout {
 public:
  inquest(team& players, std::shared_ptr<gateway> gate)
      : players_(players), others_(std::move(gate)) {}
  ~inquest();
  inquest(const inquest&) = delete;
  inquest& operator=(const inquest&) = delete;

  /// Any thread may call it, and it returns at once.
  void join_in();

 private:
  void serve() noexcept;
  void hold();
  std::chrono::nanoseconds look(const transport& waiting, std::chrono::nanoseconds waited) override;
  std::string describe_call() const override { return "it looked for a deadlock"; }

  team& players_;
  frontier others_;
  std::atomic<bool> is_due_ = false;
  std::atomic<bool> is_dismissed_ = false;
  sleepers asleep_;
  std::once_flag has_thread_;
  std::thread thread_;
};

}  // namespace lockstep::detail
