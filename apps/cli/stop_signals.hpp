#pragma once

#include <atomic>
#include <csignal>
#include <string_view>

namespace lockstep::cli {

/// While it lives, a first SIGINT, SIGTERM or SIGHUP is only noted and acknowledged, and a second
/// kills. There is one at a time.
class stop_signals {
 public:
  /// `step` is what the work will finish first: "update".
  explicit stop_signals(std::string_view step);
  stop_signals(const stop_signals&) = delete;
  stop_signals& operator=(const stop_signals&) = delete;
  ~stop_signals();

  bool has_arrived() const { return arrival(); }

  /// What the first signal sets.
  static const std::atomic<bool>& arrival();

 private:
  struct sigaction old_interrupt_ = {};
  struct sigaction old_terminate_ = {};
  struct sigaction old_hang_up_ = {};
};

}  // namespace lockstep::cli
