#include <algorithm>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <vector>

#include <fmt/core.h>

#include <lockstep/error.hpp>
#include <lockstep/process_group.hpp>
#include <lockstep/recovery.hpp>
#include <lockstep/rl/trainer.hpp>

#include "checkpoint_flags.hpp"
#include "commands.hpp"
#include "environment_choice.hpp"
#include "launch.hpp"
#include "metrics.hpp"
#include "run_folder.hpp"
#include "settings.hpp"
#include "settings_file.hpp"
#include "stop_signals.hpp"
#include "terminal.hpp"
#include "train_report.hpp"

namespace lockstep::cli {
namespace {

namespace fs = std::filesystem;

struct train_flags {
  std::optional<std::string> environment;
  given_settings settings;
  bool own_threads = false;
  rl::evaluation_options scoring;
  std::optional<std::string> out;
  std::optional<std::string> replay;
  checkpoint_flags checkpoints;
};

/// What the command line comes to.
struct training_plan {
  rl::environment world;
  std::optional<shared_object> origin;
  rl::ppo_options options;
  std::optional<agent_log> replayed;
  fs::path replayed_file;
  /// Whether `--out` holds the run that is replayed, which must then lose nothing.
  bool is_in_place = false;
};

training_plan plan_training(const shared_flags& shared, const train_flags& flags) {
  if (!flags.environment) throw usage_error("name an environment; 'lockstep rl list' shows them");
  training_plan plan;
  plan.origin = shared_object::named(*flags.environment);
  plan.world = choose_environment(*flags.environment);
  plan.world.blocks |= flags.own_threads;
  if (flags.checkpoints.folder && !plan.world.can_save) {
    throw usage_error(
        fmt::format("--checkpoint needs an environment with `save` and `restore`, which {} lacks",
                    *flags.environment));
  }

  given_settings given = flags.settings;
  if (shared.seed) given.set("seed", std::to_string(*shared.seed));
  if (!flags.replay) {
    plan.options = given.over(rl::tuned_options(*flags.environment));
    return plan;
  }

  plan.replayed_file = file_in(*flags.replay, run_folder::log_name);
  const agent_log& log = plan.replayed.emplace(agent_log::read(plan.replayed_file));
  // A shared object may have been moved or renamed.
  if (log.environment != plan.world.name && (!plan.origin || is_built_in(log.environment))) {
    throw usage_error(fmt::format("{} is a log of {}, not of {}", plan.replayed_file.string(),
                                  log.environment, *flags.environment));
  }
  given.require_as_in(log.options, plan.replayed_file.string());
  plan.options = log.options;
  std::error_code missing;
  plan.is_in_place = flags.out && fs::equivalent(fs::path(*flags.out) / run_folder::log_name,
                                                 plan.replayed_file, missing);
  return plan;
}

rl::trainer make_trainer(runtime& rt, const training_plan& plan) {
  try {
    return {rt, plan.world, plan.options};
  } catch (const error& too_large) {  // each setting is in range by now
    throw usage_error(too_large.what());
  }
}

/// One that has been rebuilt may behave otherwise.
void depend_on_code(recovery& guard, const shared_object& origin) {
  std::ifstream file(origin.path, std::ios::binary);
  guard.depends_on("the environment's file",
                   std::vector<char>(std::istreambuf_iterator<char>(file), {}));
}

/// Trains until the end or a signal, and keeps the report and the folder's metrics up to date.
/// Returns what training threw, so that the last good policy can still be saved.
std::exception_ptr train_watched(rl::trainer& trainer, recovery& guard, const stop_signals& signals,
                                 train_report& report, std::optional<run_folder>& folder) {
  std::size_t events_seen = 0;
  const auto report_drops = [&] {
    for (const rl::agent_event& event : trainer.events().subspan(events_seen)) {
      if (event.what != rl::agent_event::kind::failed) continue;
      warn(fmt::format("agent {} was dropped at update {}: {}", event.agent, event.update,
                       printable(event.reason)));
    }
    events_seen = trainer.events().size();
  };

  std::vector<rl::progress> history;
  keep_metrics(guard, history);
  std::size_t recorded = 0;
  const auto record_history = [&] {
    for (; recorded < history.size(); ++recorded) {
      report.last = history[recorded];
      report.curve.add(report.last);
      report.episodes += report.last.episodes;
      if (folder) folder->add_metrics(report.last);
    }
    if (!guard.options().folder.empty()) return;
    history.clear();
    recorded = 0;
  };

  progress_note note("Training");
  const auto on_update = [&](const rl::progress& update) {
    history.push_back(update);
    record_history();
    report_drops();
    if (note.is_due()) note.replace(report.progress_line());
    if (signals.has_arrived()) guard.request_stop();
  };

  std::exception_ptr failure;
  try {
    const rl::progress end = trainer.train(guard, on_update);
    record_history();
    report.last = end;
  } catch (...) {
    failure = std::current_exception();
  }
  report_drops();
  report.log.events.assign(trainer.events().begin(), trainer.events().end());
  report.log.policy_hash = trainer.policy().hash();
  return failure;
}

/// Ends every process alike, once the first has reported and says whether there is work left.
void conclude_training(bool is_unfinished, const recovery& guard, const checkpoint_flags& flags) {
  if (process_group* const all = launched_group()) is_unfinished = all->broadcast(is_unfinished, 0);
  if (is_unfinished) throw error(flags.stop_message(guard, "update"));
}

/// All that the other processes do.
void train_unwatched(rl::trainer& trainer, recovery& guard, const checkpoint_flags& flags) {
  const stop_signals signals("update");
  trainer.train(guard, [&](const rl::progress&) {
    if (signals.has_arrived()) guard.request_stop();
  });
  conclude_training(false, guard, flags);
}

/// Throws `error` for the cause, and says what is left of the run.
[[noreturn]] void fail_training(const std::string& cause, const train_report& report) {
  if (!report.saved_in) throw error(cause);
  const std::string rest =
      fmt::format("The last good policy, after {}, is in {}.",
                  counted(report.last.updates, "update", "updates"), *report.saved_in);
  if (launched_group() == nullptr) throw error(cause + "\n" + rest);
  complain(rest);  // the process where it arose may be the one to give the cause
  throw error(cause);
}

void run_train(const shared_flags& shared, const train_flags& flags) {
  const training_plan plan = plan_training(shared, flags);
  runtime rt(shared.runtime_options());
  rl::trainer trainer = make_trainer(rt, plan);
  const workforce force = workforce::of(rt);
  train_report report{.log = {plan.world.name, plan.options, {}, {}}, .force = force};
  if (plan.replayed) {
    report.logged_hash = plan.replayed->policy_hash;
    try {
      trainer.replay(plan.replayed->events);
    } catch (const error& fault) {
      throw error(fmt::format("{}: {}", plan.replayed_file.string(), fault.what()));
    }
  }
  recovery guard(rt, flags.checkpoints.options());
  if (plan.origin && (flags.checkpoints.folder || launched_group() != nullptr))
    depend_on_code(guard, *plan.origin);
  if (!is_first_process()) return train_unwatched(trainer, guard, flags.checkpoints);

  std::optional<run_folder> folder;
  if (flags.out) folder.emplace(*flags.out, /*keeps_old=*/plan.is_in_place);

  std::exception_ptr failure;
  {
    const stop_signals signals("update");
    failure = train_watched(trainer, guard, signals, report, folder);
    // Scoring comes later, since it may be slow or fail.
    if (folder && report.last.updates > 0 && (!plan.is_in_place || report.is_faithful())) {
      if (failure || signals.has_arrived() || guard.has_stopped()) folder->set_old_aside();
      folder->save(trainer.policy(), settings_text(plan.world, plan.origin, plan.options),
                   report.log, report.curve);
      report.saved_in = flags.out;
    }
  }

  if (plan.origin && !failure && report.episodes == 0) {
    warn("no episode ended during training; if none ever does, set the environment's time_limit");
  }

  try {
    if (failure) std::rethrow_exception(failure);
    const progress_note note("Scoring");
    report.score = rl::evaluate(rt, plan.world, trainer.policy(), flags.scoring);
  } catch (const std::exception& fault) {
    fail_training(
        fmt::format("{}{}", failure ? "" : "training ended, but scoring failed: ", fault.what()),
        report);
  }

  std::fputs((shared.json ? report.json_text() : report.text()).c_str(), stdout);
  std::fflush(stdout);
  conclude_training(flags.checkpoints.folder && guard.has_stopped() && report.was_stopped(), guard,
                    flags.checkpoints);
  if (report.is_faithful()) return;
  throw error(fmt::format(
      "the replay gave the policy {}, but the log has {}; a replay must run to the end, with the "
      "same environment, build and instruction set",
      report.log.policy_hash, report.logged_hash.value_or("")));
}

}  // namespace

command train_command() {
  const auto flags = std::make_shared<train_flags>();
  std::vector<flag> all = flags->settings.flags();
  all.insert(
      all.begin(),
      {text_flag("ENV", "", flags->environment, "A built-in environment, or ./my_env.so"),
       text_flag("--out", "DIR", flags->out, "Save the policy, settings, metrics, curve and log"),
       text_flag("--replay", "LOG", flags->replay, "Repeat a run, from its agents.log or its DIR"),
       count_flag("--eval-episodes", flags->scoring.episodes, 1, 100'000'000,
                  "Episodes of the final scoring (default 100)"),
       switch_flag("--own-threads", flags->own_threads, true,
                   "Give each agent a thread, for a simulator that blocks")});
  std::ranges::move(flags->checkpoints.flags("update"), std::back_inserter(all));
  return {.name = "train",
          .purpose = "Train a policy by PPO; 'lockstep rl list' shows the defaults",
          .example = "lockstep rl train Pendulum-v1 --steps 1e6 --hidden 64,64 --out pendulum",
          .flags = std::move(all),
          .run = [flags](const shared_flags& shared) { run_train(shared, *flags); }};
}

}  // namespace lockstep::cli
