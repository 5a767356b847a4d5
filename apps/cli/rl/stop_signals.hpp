#pragma once

#include <csignal>

namespace lockstep::cli {

/// While it lives, a first SIGINT, SIGTERM or SIGHUP is only noted and acknowledged, and a second
/// kills. There is one at a time.
class stop_signals {
 public:
  stop_signals();
  stop_signals(const stop_signals&) = delete;
  stop_signals& operator=(const stop_signals&) = delete;
  ~stop_signals();

  bool has_arrived() const;

 private:
  struct sigaction old_interrupt_ = {};
  struct sigaction old_terminate_ = {};
  struct sigaction old_hang_up_ = {};
};

}  // namespace lockstep::cli
