#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>

#include <lockstep/detail/wait.hpp>
#include <lockstep/layout.hpp>
#include <lockstep/runtime_options.hpp>

#include "topology/affinity.hpp"
#include "topology/cpu_claims.hpp"

namespace lockstep::detail {

/// Decides where a pool's workers go, pins them there, and remembers why if it could not.
class pinning {
 public:
  explicit pinning(const runtime_options& options);

  const layout& places() const noexcept { return places_; }
  std::optional<std::string> unpinned_reason() const;

  /// Pins one of the pool's own threads for as long as `pin` lives.
  void pin_helper(std::optional<scoped_pin>& pin, std::size_t worker);

  /// Lets a new thread use all the usable CPUs, and not just that of the thread that started it.
  void let_roam(std::optional<scoped_pin>& pin);

  /// The same, but only those without a worker, if there are any. Linux may wake a thread on a busy
  /// CPU beside an idle one, and leave it waiting there for milliseconds.
  void keep_aside(std::optional<scoped_pin>& pin);

  /// Pins the caller as worker 0 for as long as `pin` lives. One caller at a time.
  void pin_caller(std::optional<scoped_pin>& pin, bool is_long_call);

 private:
  layout choose_places(const runtime_options& options);
  void pin_to(std::optional<scoped_pin>& pin, const cpu_set& cpus);
  bool is_in_a_burst();

  cpu_claims claims_;
  mutable std::mutex mutex_;
  std::optional<std::string> unpinned_reason_;
  layout places_;
  bool pins_helpers_;
  bool pins_caller_;
  deadline last_call_ = {};
  unsigned burst_length_ = 0;
};

}  // namespace lockstep::detail
