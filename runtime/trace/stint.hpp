// The hooks of graphs and loops.
#pragma once

#include <cstdint>

#include "trace/recorder.hpp"

namespace lockstep::detail::tracing {

/// Which node of which step some work belongs to. With no source, it is not recorded.
struct tag {
  std::uint32_t source = 0;
  std::uint32_t step = 0;
  std::uint32_t node = 0;
};

/// That of the calling thread's stint, which a loop inside it inherits.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local tag current_tag;

/// A stretch of work on one node. One inside another is part of that one.
class stint {
 public:
  stint() = default;
  stint(const stint&) = delete;
  stint& operator=(const stint&) = delete;

  void begin(const tag& work) noexcept {
    if (work.source == 0 || current_tag.source != 0) [[likely]] {
      return;
    }
    current_tag = work;
    is_timed_ = true;
    start_ = now();
  }

  bool is_timed() const noexcept { return is_timed_; }

  /// Call before anyone can learn that the work is done.
  void end(party who, std::uint64_t bytes = 0) const noexcept {
    if (!is_timed_) [[likely]] {
      return;
    }
    emit_in_haste({.what = record::deed::stint,
                   .source = current_tag.source,
                   .step = current_tag.step,
                   .label = current_tag.node,
                   .who = who,
                   .start = start_,
                   .stop = now(),
                   .sent = bytes});
    current_tag = {};
  }

 private:
  ticks start_ = 0;
  bool is_timed_ = false;
};

inline party worker_party(std::size_t index) noexcept {
  return {party::role::worker, static_cast<std::uint32_t>(index)};
}

/// One step, as the caller sees it.
class timed_stage {
 public:
  /// `source` may be zero.
  timed_stage(std::uint32_t source, std::uint64_t step) noexcept
      : tag_{source, static_cast<std::uint32_t>(step), 0}, start_(source != 0 ? now() : 0) {}

  const tag& work() const noexcept { return tag_; }

  void end(std::size_t stage, std::uint64_t superstep) const noexcept {
    if (tag_.source == 0) [[likely]] {
      return;
    }
    emit({.what = record::deed::stage,
          .source = tag_.source,
          .step = tag_.step,
          .label = static_cast<std::uint32_t>(stage),
          .superstep = superstep,
          .start = start_,
          .stop = now()});
  }

 private:
  tag tag_;
  ticks start_;
};

}  // namespace lockstep::detail::tracing
