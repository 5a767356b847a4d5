#pragma once

#include <filesystem>

#include <lockstep/rl/environment.hpp>

namespace lockstep::rl::detail {

/// Its name is the file's absolute path, by which a saved policy can find it from any folder.
environment load_environment(const std::filesystem::path& file);

}  // namespace lockstep::rl::detail
