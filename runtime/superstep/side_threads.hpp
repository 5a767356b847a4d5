#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "workers/pool.hpp"

namespace lockstep::detail {

/// Threads for nodes that spend their time waiting for a device. Each device has its own,
/// started as they are needed, so a slow one holds up no other.
class side_threads {
 public:
  explicit side_threads(pool& workers) noexcept : workers_(workers) {}

  /// No job may be under way.
  ~side_threads();

  /// `job` must not throw. Throws, having queued nothing, if the device can get no thread.
  void post(const std::string& device, std::function<void()> job);

 private:
  struct squad {
    std::deque<std::function<void()>> jobs;
    std::vector<std::thread> threads;
    std::size_t idle = 0;
    std::condition_variable has_news;
  };

  void serve(squad& own);

  pool& workers_;
  std::mutex mutex_;
  std::map<std::string, squad> squads_;
  bool is_dismissed_ = false;
};

}  // namespace lockstep::detail
