#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>

#include "trace/account.hpp"
#include "trace/timeline.hpp"

namespace lockstep::detail::tracing {

/// Turns the records of one source's steps into figures.
class reckoner {
 public:
  virtual ~reckoner() = default;

  /// Takes all the records of a step, each thread's in the order in which it made them.
  virtual void settle(std::span<const record* const> records) = 0;

  /// Takes one that came after its step was settled.
  virtual void settle_late(const record& made) = 0;
};

/// For ranks and barriers. `opened` is when the first step began.
std::unique_ptr<reckoner> meeting_reckoner(account& sums, timeline& detail, ticks opened);

/// For graphs and loops.
std::unique_ptr<reckoner> stage_reckoner(account& sums, timeline& detail);

/// Finds the last of some arrivals, and by how much it was last.
class finish_line {
 public:
  void cross(std::size_t runner, ticks time) noexcept {
    ++count_;
    second_ = std::max(second_, std::min(time, last_));
    if (time < last_) return;
    last_ = time;
    runner_ = runner;
  }

  bool was_contested() const noexcept { return count_ > 1; }
  std::size_t last_runner() const noexcept { return runner_; }
  ticks time() const noexcept { return last_; }

  /// An arrival counts as no earlier than `start`.
  ticks margin(ticks start) const noexcept {
    return std::max(last_, start) - std::max(second_, start);
  }

 private:
  ticks last_ = std::numeric_limits<ticks>::min();
  ticks second_ = last_;
  std::size_t runner_ = 0;
  std::size_t count_ = 0;
};

}  // namespace lockstep::detail::tracing
