#include "recovery/background_writer.hpp"

#include <sched.h>

#include "workers/pool.hpp"

namespace lockstep::detail {

background_writer::background_writer(pool& workers, const checkpoint_folder& folder)
    : folder_(folder), thread_([this, &workers] { workers.as_outsider([this] { serve(); }); }) {}

background_writer::~background_writer() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void background_writer::begin(const snapshot& state) {
  {
    const std::lock_guard lock(mutex_);
    job_ = &state;
  }
  changed_.notify_all();
}

bool background_writer::is_idle() {
  if (job_ != nullptr) return false;
  if (failure_) std::rethrow_exception(failure_);
  return true;
}

void background_writer::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return is_idle(); });
}

void background_writer::serve() {
  // A batch thread has its fair share of time, but does not displace a worker when it wakes.
  const sched_param no_priority{};
  sched_setscheduler(0, SCHED_BATCH, &no_priority);

  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return job_ != nullptr || is_closing_; });
    if (job_ == nullptr) return;
    lock.unlock();
    try {
      folder_.write(*job_);
    } catch (const std::bad_alloc&) {
      failure_ = std::make_exception_ptr(checkpoint_error("no memory to write a checkpoint"));
    } catch (...) {
      failure_ = std::current_exception();
    }
    lock.lock();
    job_ = nullptr;
    changed_.notify_all();
  }
}

}  // namespace lockstep::detail
