#include "recovery/keeper.hpp"

#include <exception>
#include <string>
#include <utility>

#include "recovery/snapshot_transfer.hpp"
#include "trace/clock.hpp"
#include "trace/recovery_log.hpp"

namespace lockstep::detail {

range keeper::own_ranks() const noexcept {
  return ranks_in(processes.id(), processes.size(), ranks_ + spares_);
}

void keeper::require_started() const {
  if (!has_started_) throw checkpoint_error("a recovery was used before its `start`");
}

// A slow disk holds up a snapshot that is due by steps, and puts off one that is due by time.
keeper::verdict keeper::propose() {
  require_started();
  const bool stops = is_asked_to_stop || (options.stop != nullptr && *options.stop);
  const bool is_idle = !writer_ || writer_->is_idle();
  const auto is_time = [&] {
    return is_idle && processes.id() == 0 && options.every_seconds > 0 &&
           std::chrono::duration<double>(clock::now() - taken_at_).count() >= options.every_seconds;
  };
  const bool is_multiple = options.every_steps > 0 && (step_ + 1) % options.every_steps == 0;
  const bool is_due = stops ? has_folder() : takes_snapshots() && (is_multiple || is_time());
  return {is_due, stops};
}

keeper::verdict keeper::judge(council& all) {
  if (verdict_) return *verdict_;
  if (all.is_alone()) return verdict_.emplace(propose());
  const unsigned bits = all.poll(council::occasion::cut, [this] { return propose().bits(); });
  return verdict_.emplace(verdict::of(bits));
}

void keeper::begin_snapshot() {
  paused_at_ = tracing::is_on() ? tracing::now() : 0;
  if (writer_) writer_->wait();
  copies.clear();
  capture(items_, next().shared, copies);
}

// A rollback needs neither, as each process goes back to its own snapshot.
void keeper::pool_snapshot(council& all) {
  if (all.is_alone() || !has_folder()) return;
  if (ranks_ > 0) gather_ranks(all, next(), own_ranks());
  require_same_shared_state(all, next().shared);
}

void keeper::end_step() {
  const verdict done = std::exchange(verdict_, std::nullopt).value_or(verdict());
  ++step_;
  has_stopped_ = done.stops;
  if (!done.takes_snapshot) return;
  next().step = step_;
  if (options.retries > 0) latest_ = 1 - latest_;
  retries_used_ = 0;
  taken_at_ = clock::now();
  if (writer_) writer_->begin(latest());
  tracing::mark_snapshot(step_, paused_at_);
}

bool keeper::cut(council& all) {
  if (judge(all).takes_snapshot) {
    all.together([this] {
      begin_snapshot();
      run_copies();
    });
    pool_snapshot(all);
  }
  end_step();
  return !has_stopped_;
}

void keeper::run_copies() {
  if (copies.empty()) return;
  const std::size_t slices = rt.workers();
  rt.for_each(slices, [&](range own) { copies.run(own.start(), own.stop(), slices); },
              {.grain = 1});
  copies.clear();
}

void keeper::begin_restoring() {
  copies.clear();
  restore(items_, latest().shared, copies);
}

void keeper::end_restoring() const { load(items_, snapshots_[latest_].shared); }

void keeper::restore_latest() {
  begin_restoring();
  run_copies();
  end_restoring();
  step_ = latest().step;
  verdict_.reset();
  has_stopped_ = false;
}

// Restoring can fail too, as on a device, and that takes a retry like any other failure.
void keeper::roll_back() {
  const std::exception_ptr failure = std::current_exception();
  if (!failure) throw checkpoint_error("`roll_back` belongs in a catch block");
  require_started();
  if (!processes.agrees_to_retry(failure) || options.retries == 0) std::rethrow_exception(failure);
  agree_on_latest();
  std::string cause = message_in(failure);
  while (retries_used_ < options.retries) {
    ++retries_used_;
    tell({recovery_notice::kind::rolled_back, latest().step,
          "going back to step " + std::to_string(latest().step) + " (retry " +
              std::to_string(retries_used_) + " of " + std::to_string(options.retries) +
              ") after a failure: " + cause});
    try {
      return processes.together([this] { restore_latest(); });
    } catch (...) {
      if (!processes.agrees_to_retry(std::current_exception())) throw;
      cause = message_in(std::current_exception());
    }
  }
  std::rethrow_exception(failure);
}

// A run may have failed when only some processes had left a cut. They still have the snapshot
// before it, as none can have begun the one after.
void keeper::agree_on_latest() {
  if (processes.least(latest().step) < latest().step) latest_ = 1 - latest_;
  retries_used_ = processes.most(retries_used_);
}

void keeper::finish() {
  processes.together(
      [this] {
        if (writer_) writer_->wait();
      },
      council::occasion::end);
}

void keeper::tell(const recovery_notice& notice) const {
  using mark = tracing::recovery_log::kind;
  if (notice.what != recovery_notice::kind::damaged) {
    const bool is_resume = notice.what == recovery_notice::kind::resumed;
    tracing::mark_return(is_resume ? mark::resume : mark::rollback, notice.step, notice.message);
  }
  if (options.on_notice && processes.id() == 0) options.on_notice(notice);
}

}  // namespace lockstep::detail
