#include "recovery/keeper.hpp"

#include <algorithm>
#include <exception>
#include <string>
#include <utility>

#include "recovery/checkpoint_file.hpp"
#include "superstep/scheduler.hpp"
#include "trace/clock.hpp"
#include "trace/recovery_log.hpp"

namespace lockstep::detail {
namespace {

recovery_options validated(recovery_options options) {
  if (options.resume && options.folder.empty()) {
    throw checkpoint_error("a run cannot resume without a folder of checkpoints");
  }
  if (options.checkpoints_kept == 0) throw checkpoint_error("checkpoints_kept must be at least 1");
  if (!(options.every_seconds >= 0)) throw checkpoint_error("every_seconds must be at least 0");
  return options;
}

/// The message of the exception that is being handled. Throws it again if no retry could help.
std::string cause_to_retry() {
  try {
    throw;
  } catch (const cancelled&) {
    throw;
  } catch (const checkpoint_error&) {
    throw;
  } catch (const std::exception& known) {
    return known.what();
  } catch (...) {
    return "an exception of unknown type";
  }
}

constexpr const char* not_set = "not set";

std::string value_in(const std::vector<snapshot::setting>& settings, const std::string& name) {
  const auto found = std::ranges::find(settings, name, &snapshot::setting::first);
  return found == settings.end() ? not_set : "'" + found->second + "'";
}

}  // namespace

keeper::keeper(runtime& workers, recovery_options chosen,
               const std::vector<kept_item>& shared_items)
    : rt(workers), options(validated(std::move(chosen))), items_(shared_items) {
  if (options.folder.empty()) return;
  writer_.emplace(runtime_access::scheduler_of(rt)->workers(), folder_.emplace(options));
}

void keeper::add_setting(std::string name, std::string value) {
  if (has_started_) throw checkpoint_error("\"" + name + "\" was named after the run had started");
  if (std::ranges::count(settings_, name, &snapshot::setting::first) > 0) {
    throw checkpoint_error("two settings are named \"" + name + "\"");
  }
  if (std::max(name.size(), value.size()) > longest_checkpoint_text) {
    throw checkpoint_error("a setting's name and text have at most " +
                           std::to_string(longest_checkpoint_text) +
                           " bytes each; pass longer text as a span");
  }
  settings_.emplace_back(std::move(name), std::move(value));
}

void keeper::start(std::size_t ranks) {
  if (has_started_) throw checkpoint_error("a recovery serves one run; make another for the next");
  if (ranks > 0) add_setting("ranks", std::to_string(ranks));
  if (takes_snapshots()) {
    const bool has_resumed = resume(ranks);
    if (!has_resumed && options.retries > 0) capture(items_, latest().shared, copies);
    if (!has_resumed || options.retries > 0) reserve(items_, next().shared, copies);
    run_copies();
    for (snapshot& each : snapshots_) each.settings = settings_;
  }
  has_started_ = true;
  taken_at_ = clock::now();
}

void keeper::make_room_for(std::size_t ranks) {
  if (!takes_snapshots() || !board.unsent.empty()) return;
  for (snapshot& each : snapshots_) each.ranks.resize(ranks);
  board.unsent.resize(ranks);
}

bool keeper::resume(std::size_t ranks) {
  if (!folder_ || !options.resume) return false;
  std::optional<snapshot> found =
      folder_->read_latest([this](const auto& notice) { tell(notice); });
  if (!found) return false;
  require_same_settings(*found);
  if (found->ranks.size() != ranks) state_reader("ranks", {}).refuse("are not this run's");
  latest() = *std::move(found);
  restore_latest();
  folder_->set_aside_after(step_);
  tell({recovery_notice::kind::resumed, step_,
        "resuming from '" + folder_->file_of(step_).string() + "'"});
  return true;
}

void keeper::require_same_settings(const snapshot& found) const {
  // Another value, such as of the algorithm, often explains the settings that only one run has.
  std::string changed;
  std::string unmatched;
  const auto compare = [&](const std::string& name) {
    const std::string there = value_in(found.settings, name);
    const std::string here = value_in(settings_, name);
    if (there == here) return;
    std::string& list = there == not_set || here == not_set ? unmatched : changed;
    list += (list.empty() ? "" : "; ") + name;
    list += " is " + there + " there and " + here + " here";
  };
  for (const auto& [name, value] : settings_) compare(name);
  for (const auto& [name, value] : found.settings) {
    if (std::ranges::count(settings_, name, &snapshot::setting::first) == 0) compare(name);
  }
  const std::string& differences = changed.empty() ? unmatched : changed;
  if (differences.empty()) return;
  throw checkpoint_error("the checkpoints in '" + options.folder +
                         "' are of another run: " + differences +
                         ". Resume with the same input and settings, or choose another folder");
}

void keeper::require_started() const {
  if (!has_started_) throw checkpoint_error("a recovery was used before its `start`");
}

// A slow disk holds up a snapshot that is due by steps, and puts off one that is due by time.
keeper::verdict keeper::judge() {
  if (verdict_) return *verdict_;
  require_started();
  const bool stops = is_asked_to_stop || (options.stop != nullptr && *options.stop);
  const bool is_idle = !writer_ || writer_->is_idle();
  const auto is_time = [&] {
    return is_idle && options.every_seconds > 0 &&
           std::chrono::duration<double>(clock::now() - taken_at_).count() >= options.every_seconds;
  };
  const bool is_multiple = options.every_steps > 0 && (step_ + 1) % options.every_steps == 0;
  const bool is_due = stops ? writer_.has_value() : takes_snapshots() && (is_multiple || is_time());
  return verdict_.emplace(verdict{is_due, stops});
}

void keeper::begin_snapshot() {
  paused_at_ = tracing::is_on() ? tracing::now() : 0;
  finish();
  copies.clear();
  capture(items_, next().shared, copies);
}

void keeper::end_step() {
  const verdict done = judge();
  verdict_.reset();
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

bool keeper::cut() {
  if (judge().takes_snapshot) {
    begin_snapshot();
    run_copies();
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
  std::string cause = cause_to_retry();
  while (retries_used_ < options.retries) {
    ++retries_used_;
    tell({recovery_notice::kind::rolled_back, latest().step,
          "going back to step " + std::to_string(latest().step) + " (retry " +
              std::to_string(retries_used_) + " of " + std::to_string(options.retries) +
              ") after a failure: " + cause});
    try {
      return restore_latest();
    } catch (...) {
      cause = cause_to_retry();
    }
  }
  std::rethrow_exception(failure);
}

void keeper::finish() {
  if (writer_) writer_->wait();
}

void keeper::tell(const recovery_notice& notice) const {
  using mark = tracing::recovery_log::kind;
  if (notice.what != recovery_notice::kind::damaged) {
    const bool is_resume = notice.what == recovery_notice::kind::resumed;
    tracing::mark_return(is_resume ? mark::resume : mark::rollback, notice.step, notice.message);
  }
  if (options.on_notice) options.on_notice(notice);
}

}  // namespace lockstep::detail
