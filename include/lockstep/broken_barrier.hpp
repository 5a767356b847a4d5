#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <lockstep/error.hpp>

namespace lockstep {

/// Thrown by every wait for the phase in which a barrier broke, and by every later arrival. A
/// broken barrier stays broken. Waits for a phase that had already ended still succeed.
class broken_barrier : public error {
 public:
  enum class reason {
    timed_out,          ///< Some participant's timed wait ran out.
    aborted,            ///< `abort` was called, a wait was interrupted, or it was destroyed.
    completion_failed,  ///< The completion function threw.
    misused,            ///< Too many arrivals, or a wait inside a task.
  };

  broken_barrier(const std::string& message, reason cause, std::size_t missing_count,
                 std::vector<std::size_t> missing);

  reason cause() const noexcept { return cause_; }

  /// How many arrivals the phase still lacked.
  std::size_t missing_count() const noexcept { return missing_count_; }

  /// Who had not arrived. Empty for `barrier<>`, whose arrivals are anonymous.
  std::span<const std::size_t> missing() const noexcept;

 private:
  reason cause_;
  std::size_t missing_count_;
  std::shared_ptr<const std::vector<std::size_t>> missing_;  // shared, so that a copy cannot throw
};

}  // namespace lockstep
