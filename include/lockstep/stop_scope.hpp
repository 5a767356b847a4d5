#pragma once

#include <stop_token>

namespace lockstep {

/// Cancels work that takes no stop token of its own, such as a graph algorithm. While it lives, a
/// request on `stop` ends each loop and superstep that this thread starts, on any runtime, with
/// `cancelled`. The runtime stays usable. Of nested scopes, the innermost counts.
///
/// It leaves runs of ranks alone, since one rank may be using another's stack; give `token()` to
/// those that can unwind at any wait. A rank must not make a scope, as fibers share their thread.
class stop_scope {
 public:
  explicit stop_scope(std::stop_token stop) noexcept;
  ~stop_scope();
  stop_scope(const stop_scope&) = delete;
  stop_scope& operator=(const stop_scope&) = delete;

  /// The calling thread's token. Outside any scope, it can never be stopped.
  static std::stop_token token() noexcept;

 private:
  std::stop_token stop_;
  const stop_scope* outer_;
};

}  // namespace lockstep
