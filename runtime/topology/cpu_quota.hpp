#pragma once

#include <filesystem>
#include <optional>

namespace lockstep::detail {

/// The tightest CPU quota, in CPUs, of this process's cgroup and its ancestors, in v1 or v2.
/// `root` is where /proc and the cgroup mounts are found.
std::optional<double> cpu_quota(const std::filesystem::path& root = "/");

}  // namespace lockstep::detail
