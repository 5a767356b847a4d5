#pragma once

#include <atomic>
#include <exception>
#include <utility>

#include <lockstep/detail/wait.hpp>

namespace lockstep::detail {

/// The first exception of a run, which also tells the other workers to stop.
class alignas(line_pair) first_failure {
 public:
  bool has_happened() const noexcept { return state_.load() == state::kept; }

  /// Keeps `cause` unless another came first, and says whether it did.
  bool keep(std::exception_ptr cause) noexcept {
    state seen = state::none;
    if (!state_.compare_exchange_strong(seen, state::keeping)) {
      while (!has_happened()) relax_cpu();  // the winner is two stores from done
      return false;
    }
    cause_ = std::move(cause);
    state_ = state::kept;
    return true;
  }

  /// Null unless `has_happened`.
  std::exception_ptr cause() const noexcept { return has_happened() ? cause_ : nullptr; }

  void rethrow() const {
    if (has_happened()) std::rethrow_exception(cause_);
  }

  /// Runs `work`, and keeps what it throws.
  template <class Work>
  void guard(const Work& work) noexcept {
    try {
      work();
    } catch (...) {
      keep(std::current_exception());
    }
  }

 private:
  enum class state : unsigned char { none, keeping, kept };
  std::atomic<state> state_ = state::none;
  std::exception_ptr cause_;
};

}  // namespace lockstep::detail
