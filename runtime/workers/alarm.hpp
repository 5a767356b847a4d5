#pragma once

#include <exception>
#include <mutex>
#include <string>
#include <utility>

#include <lockstep/detail/first_failure.hpp>
#include <lockstep/detail/wait.hpp>
#include <lockstep/error.hpp>

namespace lockstep::detail {

/// What unwinds a rank when the cause lies elsewhere.
class run_failed : public error {
 public:
  using error::error;
};

/// The failure of a run of ranks, which ends every wait that belongs to the run.
class alarm {
 public:
  const first_failure& failure() const noexcept { return failure_; }
  bool has_rung() const noexcept { return failure_.has_happened(); }
  sleepers& asleep() noexcept { return asleep_; }

  /// Only the first call counts. `summary` is what the other ranks are told.
  void ring(std::exception_ptr cause, std::string summary) noexcept {
    const std::lock_guard lock(mutex_);
    if (has_rung()) return;
    summary_ = std::move(summary);
    failure_.keep(std::move(cause));
    asleep_.wake_all();
  }

  /// After it has rung.
  [[noreturn]] void unwind() const { throw run_failed(summary_); }

 private:
  first_failure failure_;
  sleepers asleep_;
  std::mutex mutex_;
  std::string summary_;
};

}  // namespace lockstep::detail
