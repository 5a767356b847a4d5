#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "recovery/checkpoint_folder.hpp"

namespace lockstep::detail {

class pool;

/// A thread that checksums and writes one snapshot at a time, on whichever CPU has room.
class background_writer {
 public:
  background_writer(pool& workers, const checkpoint_folder& folder);
  background_writer(const background_writer&) = delete;
  background_writer& operator=(const background_writer&) = delete;

  /// Finishes the write under way.
  ~background_writer();

  /// When it is idle. The snapshot must stay as it is until it is idle again.
  void begin(const snapshot& state);

  /// Once a write has failed, both throw its error. A long wait is the runtime's stall.
  bool is_idle();
  void wait();

 private:
  void serve();
  void wait_unwatched();

  pool& workers_;
  const checkpoint_folder& folder_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<const snapshot*> job_ = nullptr;
  std::exception_ptr failure_;  // written before `job_` is cleared
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace lockstep::detail
