#include "recovery/background_writer.hpp"

#include <optional>
#include <string>
#include <utility>

#include <sched.h>

#include "workers/pool.hpp"

namespace lockstep::detail {
namespace {

class slow_write final : public watchdog::subject {
 public:
  explicit slow_write(std::string file) : file_(std::move(file)) {}

  std::uint64_t progress() const noexcept override { return 0; }
  std::optional<stall> diagnose() const override {
    return stall{.message = "a run is waiting for '" + file_ + "' to reach the disk",
                 .missing = {}};
  }

 private:
  std::string file_;
};

}  // namespace

background_writer::background_writer(pool& workers, const checkpoint_folder& folder)
    : workers_(workers),
      folder_(folder),
      thread_([this] { workers_.as_outsider([this] { serve(); }); }) {}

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

// Inside other work, whoever watches that work reports it.
void background_writer::wait() {
  const snapshot* const job = job_;
  if (job == nullptr) return wait_unwatched();
  workers_.call(pool::length::maybe_short, [&](pool::access access) {
    const slow_write subject(folder_.file_of(job->step));
    std::optional<watchdog::watch> watch;
    if (access == pool::access::outermost) watch.emplace(workers_.dog(), subject);
    wait_unwatched();
  });
}

void background_writer::wait_unwatched() {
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
