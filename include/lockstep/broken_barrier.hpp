#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <lockstep/error.hpp>

namespace lockstep {

/// Thrown by every wait for the phase in which a barrier broke, and by every later arrival. A
/// broken barrier stays broken. Waits for a phase that had already ended still succeed.
class broken_barrier : public error {
 public:
  enum class reason {
    timed_out,          ///< Some participant's timed wait ran out.
    aborted,            ///< `abort` was called, or the barrier was destroyed.
    completion_failed,  ///< The completion function threw.
    misused,            ///< Too many arrivals, or a wait inside a task.
  };

  broken_barrier(const std::string& message, reason cause, std::size_t missing_count,
                 std::vector<std::size_t> missing)
      : error(message),
        cause_(cause),
        missing_count_(missing_count),
        missing_(std::make_shared<const std::vector<std::size_t>>(std::move(missing))) {}

  reason cause() const noexcept { return cause_; }

  /// How many arrivals the phase still lacked.
  std::size_t missing_count() const noexcept { return missing_count_; }

  /// Who had not arrived. Empty for `barrier<>`, whose arrivals are anonymous.
  std::span<const std::size_t> missing() const noexcept { return *missing_; }

 private:
  reason cause_;
  std::size_t missing_count_;
  std::shared_ptr<const std::vector<std::size_t>> missing_;  // shared, so that a copy cannot throw
};

}  // namespace lockstep
