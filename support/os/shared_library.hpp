#pragma once

#include <filesystem>

namespace lockstep::support {

/// `dlopen` for a user's file, which is never unloaded. Throws `error` with the bare reason, also
/// for the files on which the system's loader would crash or hang.
void* open_shared_library(const std::filesystem::path& file);

}  // namespace lockstep::support
