// The hook of barriers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "trace/recorder.hpp"

namespace lockstep::detail::tracing {

/// How many ranks the calling thread's run has. A fiber with a higher label is a spawned member.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local std::size_t ranks_in_run = 0;

/// Who is calling, for a barrier that is not told.
inline party calling_party() noexcept {
  if (this_thread.label >= ranks_in_run) return {party::role::thread, thread_number()};
  return {party::role::rank, static_cast<std::uint32_t>(this_thread.label)};
}

/// One call of a barrier, made just before it arrives or waits. Unless `end` is reached, it leaves
/// no record. The barrier's `source` must stay open until then.
class crossing {
 public:
  /// Records nothing.
  crossing() = default;

  crossing(std::uint32_t source, party who) noexcept
      : source_(source), who_(who), start_(now()), reading_(stopwatch::read(start_)) {}
  ~crossing() {
    if (source_ != 0) stopwatch::resume(reading_, now());
  }
  crossing(const crossing&) = delete;
  crossing& operator=(const crossing&) = delete;

  void end(record::deed what, std::uint64_t phase) const noexcept {
    if (source_ == 0) return;
    const bool has_waited = what == record::deed::visit || what == record::deed::wait;
    emit({.what = what,
          .is_in_run = this_thread.hook != nullptr,
          .source = source_,
          .step = static_cast<std::uint32_t>(phase),
          .who = who_,
          .superstep = phase,
          .start = start_,
          .stop = has_waited ? now() : start_,
          .compute = reading_});
  }

 private:
  std::uint32_t source_ = 0;
  party who_;
  ticks start_ = 0;
  ticks reading_ = 0;
};

}  // namespace lockstep::detail::tracing
