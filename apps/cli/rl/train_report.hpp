#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include <lockstep/rl/trainer.hpp>

#include "agent_log.hpp"
#include "learning_curve.hpp"
#include "workforce.hpp"

namespace lockstep::cli {

/// What `lockstep rl train` has to say of a run.
struct train_report {
  agent_log log;
  rl::progress last = {};
  std::uint64_t episodes = 0;  ///< That ended in training.
  learning_curve curve = {};
  workforce force = {};
  rl::evaluation score = {};
  std::optional<std::string> logged_hash = {};  ///< Of the run that this one replays.
  std::optional<std::string> saved_in = {};

  bool was_stopped() const;
  bool is_faithful() const { return !logged_hash || *logged_hash == log.policy_hash; }

  /// While training goes on.
  std::string progress_line() const;

  std::string text() const;
  std::string json_text() const;
};

}  // namespace lockstep::cli
