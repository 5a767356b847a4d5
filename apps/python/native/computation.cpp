#include "computation.hpp"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <stop_token>
#include <thread>

#include <sched.h>

#include <lockstep/stop_scope.hpp>

#include "bindings.hpp"
#include "interrupts.hpp"

namespace lockstep::python {
namespace {

// Longer than cancelled work takes to unwind, and short enough for Ctrl-C to feel immediate.
constexpr std::chrono::milliseconds time_to_unwind{250};

/// A runtime, and what it was made for.
struct engine {
  explicit engine(std::size_t asked) : workers(asked) { sched_getaffinity(0, sizeof cpus, &cpus); }

  bool is_like(const engine& other) const noexcept {
    return workers == other.workers && CPU_EQUAL(&cpus, &other.cpus);
  }

  std::size_t workers;
  cpu_set_t cpus{};
  std::optional<runtime> rt;
};

// The last computation's engine, which the next may take over. One that finds it taken makes its
// own, so computations never queue. The GIL guards it. It is never destroyed, because at exit the
// libraries beneath it may be gone first.
std::unique_ptr<engine>& idle_engine() {
  static auto& kept = *new std::unique_ptr<engine>();
  return kept;
}

std::unique_ptr<engine> borrow_engine(std::size_t workers) {
  auto wanted = std::make_unique<engine>(workers);
  std::unique_ptr<engine> idle = std::move(idle_engine());
  return idle && idle->is_like(*wanted) ? std::move(idle) : std::move(wanted);
}

class shared_computation final : public computation {
 public:
  shared_computation(std::size_t workers, std::function<void(computation&)> work)
      : engine_(borrow_engine(workers)), work_(std::move(work)) {}

  runtime& rt() override {
    std::optional<runtime>& made = engine_->rt;
    return made ? *made : made.emplace(runtime_options{.workers = engine_->workers});
  }

  void in_python(function_ref<void()> code) override {
    request mine{code};
    std::unique_lock lock(mutex_);
    if (!stop_.stop_requested()) {
      requests_.push_back(&mine);
      news_.notify_one();
      mine.settled.wait(lock, [&] { return mine.is_done || requests_.empty(); });
    }
    if (!mine.is_done) throw cancelled("the call from Python has ended");
  }

  /// On the work's own thread.
  void work() noexcept {
    try {
      const stop_scope scope(stop_.get_token());
      work_(*this);
    } catch (...) {
      failure_ = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
    news_.notify_one();
  }

  /// The rest is for the caller. This returns once the work has ended, or throws what Python did.
  void serve() {
    while (true) {
      const auto [next, has_ended] = await_news();
      if (has_ended) return;
      if (next != nullptr) fulfil(*next);
      check_signals();
    }
  }

  /// Says whether the work ended in time.
  bool cancel() {
    const released_gil released;
    stop_.request_stop();
    std::unique_lock lock(mutex_);
    for (request* const refused : std::exchange(requests_, {})) refused->settled.notify_one();
    return news_.wait_for(lock, time_to_unwind, [this] { return has_ended_; });
  }

  void give_back_engine() { idle_engine() = std::move(engine_); }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct request {
    function_ref<void()> code;
    bool is_done = false;
    std::condition_variable settled = {};
  };

  std::pair<request*, bool> await_news() {
    const released_gil released;
    std::unique_lock lock(mutex_);
    const auto has_news = [this] { return has_ended_ || !requests_.empty(); };
    if (is_for_main_thread_) {
      news_.wait_for(lock, signal_interval, has_news);
    } else {
      news_.wait(lock, has_news);
    }
    return {requests_.empty() ? nullptr : requests_.front(), has_ended_};
  }

  void fulfil(request& first) {
    first.code();
    const std::lock_guard lock(mutex_);
    requests_.pop_front();
    first.is_done = true;
    first.settled.notify_one();
  }

  const bool is_for_main_thread_ = handles_signals();
  std::unique_ptr<engine> engine_;
  std::function<void(computation&)> work_;
  std::exception_ptr failure_;
  std::stop_source stop_;

  std::mutex mutex_;
  std::condition_variable news_;
  std::deque<request*> requests_;  // each stays until it is done, or until all are refused
  bool has_ended_ = false;
};

}  // namespace

void run_computation(std::size_t workers, std::function<void(computation&)> work) {
  const auto job = std::make_shared<shared_computation>(workers, std::move(work));
  std::thread leader([job] { job->work(); });
  const auto conclude = [&] {
    leader.join();
    job->give_back_engine();
  };
  try {
    job->serve();
  } catch (const std::exception&) {
    job->cancel() ? conclude() : leader.detach();
    throw;
  } catch (...) {
    // Python is ending this daemon thread, which no longer has the GIL.
    leader.detach();
    park_thread();
  }
  conclude();
  job->rethrow_failure();
}

void bind_computation(nb::module_& module) {
  module.def(
      "end_idle_workers", [] { idle_engine().reset(); },
      "Ends the threads that the last computation left for the next.");
}

}  // namespace lockstep::python
