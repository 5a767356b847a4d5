#include "trace/recovery_log.hpp"

#include <algorithm>
#include <utility>

#include "trace/recorder_state.hpp"

namespace lockstep::detail::tracing {
namespace {

constexpr std::size_t most_recovery_entries = 512;

template <class Change>
void change_session(const Change& change) noexcept {
  if (!is_on()) return;
  recorder_state& state = recorder_state::get();
  const std::lock_guard lock(state.mutex);
  state.with_session(change);
}

void add_entry(session& trace, std::vector<recovery_log::entry>& list, recovery_log::entry next) {
  if (list.size() < most_recovery_entries) return list.push_back(std::move(next));
  ++trace.detail.dropped_marks;
}

}  // namespace

void mark_snapshot(std::uint64_t step, ticks began) noexcept {
  change_session([&](session& trace) {
    began = std::max(began, trace.started.counted);
    ++trace.recovery.snapshots;
    trace.recovery.paused += now() - began;
    add_entry(trace, trace.recovery.cuts,
              {recovery_log::kind::snapshot, began, step, "of step " + std::to_string(step)});
  });
}

void mark_return(recovery_log::kind what, std::uint64_t step, std::string_view text) noexcept {
  change_session([&](session& trace) {
    if (what == recovery_log::kind::rollback) ++trace.recovery.rollbacks;
    add_entry(trace, trace.recovery.returns, {what, now(), step, std::string(shortened(text))});
  });
}

}  // namespace lockstep::detail::tracing
