#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <lockstep/rl/trainer.hpp>

#include "agent_log.hpp"
#include "learning_curve.hpp"
#include "output_file.hpp"

namespace lockstep::cli {

/// The folder that `--out` names. Its old files stay as they are until `save`.
class run_folder {
 public:
  static constexpr const char* policy_name = "policy.safetensors";
  static constexpr const char* settings_name = "settings.json";
  static constexpr const char* metrics_name = "metrics.csv";
  static constexpr const char* curve_name = "curve.svg";
  static constexpr const char* log_name = "agents.log";

  /// Makes the folder, and checks that each file can be written. With `keeps_old`, only those that
  /// are missing will be. Throws `error`.
  run_folder(std::filesystem::path folder, bool keeps_old);

  void add_metrics(const rl::progress& update);

  /// Copies an earlier run that is here to a new subfolder, and says so.
  void set_old_aside() const;

  /// No file is replaced before all have been written.
  void save(const rl::policy& learnt, const std::string& settings, const agent_log& log,
            const learning_curve& curve);

 private:
  std::filesystem::path folder_;
  // Each is empty if it is not to be written.
  std::optional<output_file> policy_;  // only a check, as a policy saves itself
  std::optional<output_file> settings_;
  std::optional<output_file> metrics_;
  std::optional<output_file> curve_;
  std::optional<output_file> log_;
  std::string unwritten_metrics_;
};

/// `name` inside `place` if that is a folder, and otherwise `place` itself.
std::filesystem::path file_in(const std::filesystem::path& place, const char* name);

}  // namespace lockstep::cli
