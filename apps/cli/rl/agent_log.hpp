#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <lockstep/rl/agent_event.hpp>
#include <lockstep/rl/ppo_options.hpp>

namespace lockstep::cli {

/// All that decides a run's bits, and the hash that they came to.
struct agent_log {
  std::string environment;
  rl::ppo_options options;
  std::vector<rl::agent_event> events;
  std::string policy_hash;

  std::string text() const;

  /// Throws an `error` that names the file and the line.
  static agent_log read(const std::filesystem::path& file);
};

}  // namespace lockstep::cli
