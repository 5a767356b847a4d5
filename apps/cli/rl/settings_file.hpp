#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <lockstep/rl/environment.hpp>
#include <lockstep/rl/ppo_options.hpp>

#include "environment_choice.hpp"

namespace lockstep::cli {

/// The text of a run's settings.json.
std::string settings_text(const rl::environment& world, const std::optional<shared_object>& origin,
                          const rl::ppo_options& options);

/// The shared object that a settings.json says was trained on, if any. Throws `error`.
std::optional<shared_object> read_origin(const std::filesystem::path& file);

}  // namespace lockstep::cli
