#include "checkpoint_flags.hpp"

#include <fmt/core.h>

#include <lockstep/recovery.hpp>

#include "launch.hpp"
#include "stop_signals.hpp"
#include "terminal.hpp"

namespace lockstep::cli {

std::vector<flag> checkpoint_flags::flags(std::string_view step) {
  const auto store_folder = [this](const std::string& word) {
    if (word.empty()) throw bad_word("a folder", word);
    folder = word;
  };
  const auto store_interval = [this](std::string_view word) {
    try {
      if (word.ends_with('s')) {
        every_seconds = to_number(word.substr(0, word.size() - 1), 1e-6);
      } else {
        every_steps = to_count(word, 1);
      }
    } catch (const bad_word&) {
      throw bad_word("a count from 1, or seconds such as 30s", word);
    }
  };
  return {
      {"--checkpoint", "DIR", "Keep checkpoints here; Ctrl-C writes one and stops", store_folder},
      {"--checkpoint-every", "N",
       fmt::format("Write one every N {}s, or seconds as in 30s (default 60s)", step),
       store_interval},
      switch_flag("--resume", resume, true, "Go on from the latest checkpoint, if there is one")};
}

recovery_options checkpoint_flags::options() const {
  const bool has_interval = every_steps > 0 || every_seconds > 0;
  if (!folder && (resume || has_interval)) {
    throw usage_error(
        fmt::format("{} needs --checkpoint DIR", resume ? "--resume" : "--checkpoint-every"));
  }
  recovery_options chosen{
      .folder = folder.value_or(""), .resume = resume, .across = launched_group()};
  if (has_interval) {
    chosen.every_steps = every_steps;
    chosen.every_seconds = every_seconds;
  }
  if (folder) chosen.stop = &stop_signals::arrival();
  chosen.on_notice = [](const recovery_notice& notice) {
    const bool is_routine = notice.what == recovery_notice::kind::resumed;
    (is_routine ? complain : warn)(printable(notice.message));
  };
  return chosen;
}

void checkpoint_flags::run(const recovery& guard, std::string_view step,
                           const std::function<void()>& work) const {
  if (!folder) return work();
  const stop_signals signals(step);
  work();
  if (guard.has_stopped()) throw error(stop_message(guard, step));
}

std::string checkpoint_flags::stop_message(const recovery& guard, std::string_view step) const {
  return fmt::format("stopped after {} {}, with a checkpoint in '{}'; add --resume to go on", step,
                     with_commas(guard.step()), folder.value_or(""));
}

}  // namespace lockstep::cli
