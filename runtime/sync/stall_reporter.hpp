#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include <lockstep/detail/wait.hpp>
#include <lockstep/stall.hpp>

namespace lockstep::detail {

/// A user's `stall_options` with the defaults filled in.
class stall_reporter {
 public:
  /// Throws `error` if the timeout, given or from the environment, is not a number of seconds.
  explicit stall_reporter(const stall_options& options);

  bool is_enabled() const noexcept { return timeout_.count() > 0; }
  std::chrono::duration<double> timeout() const noexcept { return timeout_; }

  /// When a wait that starts now becomes a stall.
  deadline due() const { return is_enabled() ? deadline_after(timeout_) : never; }

  /// Adds how long it has lasted to the message, and tells the handler.
  void report(stall found) const noexcept;

 private:
  std::chrono::duration<double> timeout_;
  std::function<void(const stall&)> handler_;
};

/// Between two calls of a user's `while_waiting`: often enough for Ctrl-C to feel immediate.
inline constexpr std::chrono::milliseconds while_waiting_interval{10};

/// The sleeps of one wait, which a user's `while_waiting` breaks up if there is one.
class light_sleeper {
 public:
  explicit light_sleeper(const wait_callback& while_waiting) noexcept
      : while_waiting_(while_waiting), start_(while_waiting ? clock::now() : never) {}

  /// As `asleep.sleep`.
  bool sleep(sleepers& asleep, function_ref<bool()> ready, deadline until) const;

 private:
  const wait_callback& while_waiting_;
  deadline start_;
};

/// Lists ascending indexes for a message: "rank 3", or "ranks 0-4, 7, 9", cut short if long.
std::string name_indexes(std::string_view noun, std::span<const std::size_t> indexes);

}  // namespace lockstep::detail
