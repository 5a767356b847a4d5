// How much of the machine this process may use, by its control groups and their ancestors, in
// version 1 or 2. `root` is where /proc and the groups' mounts are found.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lockstep::support {

/// The tightest CPU quota, in CPUs.
std::optional<double> cpu_quota(const std::string& root = "/");

/// The machine's memory in bytes, or the tightest limit if that is less.
std::uint64_t usable_memory(const std::string& root = "/");

}  // namespace lockstep::support
