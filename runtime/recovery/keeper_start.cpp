// How a run begins: its settings are compared with the other processes' and with a checkpoint's,
// and it resumes from that.

#include <algorithm>
#include <string>
#include <utility>

#include "recovery/checkpoint_file.hpp"
#include "recovery/keeper.hpp"
#include "recovery/snapshot_transfer.hpp"
#include "superstep/scheduler.hpp"

namespace lockstep::detail {
namespace {

using setting_list = std::vector<snapshot::setting>;

void validate(const recovery_options& options) {
  if (options.resume && options.folder.empty()) {
    throw checkpoint_error("a run cannot resume without a folder of checkpoints");
  }
  if (options.checkpoints_kept == 0) throw checkpoint_error("checkpoints_kept must be at least 1");
  if (!(options.every_seconds >= 0)) throw checkpoint_error("every_seconds must be at least 0");
}

constexpr const char* not_set = "not set";

std::string value_in(const setting_list& settings, const std::string& name) {
  const auto found = std::ranges::find(settings, name, &snapshot::setting::first);
  return found == settings.end() ? not_set : "'" + found->second + "'";
}

/// "the seed is '0' there and '1' here", or nothing.
std::string differences_of(const setting_list& others, const setting_list& own) {
  // Another value, such as of the algorithm, often explains the settings that only one run has.
  std::string changed;
  std::string unmatched;
  const auto compare = [&](const std::string& name) {
    const std::string there = value_in(others, name);
    const std::string here = value_in(own, name);
    if (there == here) return;
    std::string& list = there == not_set || here == not_set ? unmatched : changed;
    list += (list.empty() ? "" : "; ") + name;
    list += " is " + there + " there and " + here + " here";
  };
  for (const auto& [name, value] : own) compare(name);
  for (const auto& [name, value] : others) {
    if (std::ranges::count(own, name, &snapshot::setting::first) == 0) compare(name);
  }
  return changed.empty() ? unmatched : changed;
}

}  // namespace

keeper::keeper(runtime& workers, recovery_options chosen,
               const std::vector<kept_item>& shared_items)
    : rt(workers), options(std::move(chosen)), processes(options.across), items_(shared_items) {
  processes.together([this] {
    validate(options);
    if (!has_folder() || processes.id() != 0) return;
    writer_.emplace(runtime_access::scheduler_of(rt)->workers(), folder_.emplace(options));
  });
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

void keeper::start(std::size_t ranks, std::size_t spares) {
  if (has_started_) throw checkpoint_error("a recovery serves one run; make another for the next");
  ranks_ = ranks;
  spares_ = spares;
  if (ranks > 0) add_setting("ranks", std::to_string(ranks));
  if (!processes.is_alone()) require_same_run();
  if (takes_snapshots()) {
    const bool has_resumed = options.resume && resume();
    processes.together([&] {
      if (!has_resumed && options.retries > 0) capture(items_, latest().shared, copies);
      if (!has_resumed || options.retries > 0) reserve(items_, next().shared, copies);
      run_copies();
    });
    for (snapshot& each : snapshots_) each.settings = settings_;
  }
  has_started_ = true;
  taken_at_ = clock::now();
}

void keeper::make_room_for_ranks() {
  if (!takes_snapshots() || !board.unsent.empty()) return;
  for (snapshot& each : snapshots_) each.ranks.resize(ranks_);
  board.unsent.resize(ranks_ + spares_);
}

void keeper::require_same_run() {
  setting_list own = settings_;
  own.emplace_back("the folder of checkpoints", has_folder() ? "given" : "not given");
  own.emplace_back("resume", options.resume ? "true" : "false");
  own.emplace_back("every_steps", std::to_string(options.every_steps));
  own.emplace_back("retries", std::to_string(options.retries));
  processes.together([] {});  // a process that has failed so far is heard here
  const setting_list first = settings_of_first(processes, own);
  processes.together([&] {
    const std::string differences = differences_of(first, own);
    if (differences.empty()) return;
    throw checkpoint_error("process 0 was given another run than process " +
                           std::to_string(processes.id()) + ": " + differences +
                           ". Give every process the same input and settings");
  });
}

bool keeper::resume() {
  if (!processes.is_alone()) require_no_later_elsewhere();
  const auto reads = [this] { return folder_ && read_latest(*folder_) ? 1U : 0U; };
  if (processes.poll(council::occasion::other, reads) == 0) return false;
  if (!processes.is_alone()) hand_out(processes, latest(), ranks_ + spares_, items_);
  processes.together([this] { restore_latest(); });
  processes.together([this] {
    if (!folder_) return;
    folder_->set_aside_after(step_);
    tell({recovery_notice::kind::resumed, step_,
          "resuming from '" + folder_->file_of(step_).string() + "'"});
  });
  return true;
}

// With a disk on each machine, a job that is placed otherwise would start afresh, or go far back.
void keeper::require_no_later_elsewhere() {
  const std::uint64_t seen = checkpoint_folder::latest_in(options.folder);
  const std::uint64_t first = processes.most(processes.id() == 0 ? seen : 0);
  processes.together([&] {
    if (seen <= first) return;
    throw checkpoint_error("process " + std::to_string(processes.id()) +
                           " has a checkpoint of step " + std::to_string(seen) + " in '" +
                           options.folder +
                           "' that process 0 cannot see, and only process 0 reads them; copy the "
                           "folder to its machine, or use a shared file system");
  });
}

bool keeper::read_latest(const checkpoint_folder& folder) {
  std::optional<snapshot> found = folder.read_latest([this](const auto& notice) { tell(notice); });
  if (!found) return false;
  if (const std::string differences = differences_of(found->settings, settings_);
      !differences.empty()) {
    throw checkpoint_error("the checkpoints in '" + options.folder +
                           "' are of another run: " + differences +
                           ". Resume with the same input and settings, or choose another folder");
  }
  if (found->ranks.size() != ranks_) state_reader("ranks", {}).refuse("are not this run's");
  latest() = *std::move(found);
  return true;
}

}  // namespace lockstep::detail
