#include "os/limits.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include <unistd.h>

namespace lockstep::support {
namespace {

namespace fs = std::filesystem;

enum class cgroup_version { v1, v2 };
using enum cgroup_version;

bool lists(const std::string& comma_separated, const std::string& controller) {
  return ("," + comma_separated + ",").find("," + controller + ",") != std::string::npos;
}

// Lines of /proc/self/cgroup read "4:cpu,cpuacct:/path" in v1 and "0::/path" in v2.
std::optional<fs::path> own_group(const fs::path& root, cgroup_version wanted,
                                  const std::string& controller) {
  std::ifstream file(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (getline(file, id, ':') && getline(file, controllers, ':') && getline(file, path)) {
    if (wanted == v1 ? lists(controllers, controller) : controllers.empty()) return path;
  }
  return std::nullopt;
}

struct mount {
  cgroup_version kind;
  fs::path top_group;  // a container sees only part of the hierarchy
  fs::path point;
};

// A line of mountinfo: "id parent device top point options... - type source options".
std::optional<mount> mount_in(const std::string& line, const std::string& controller) {
  std::istringstream fields(line);
  std::string skipped;
  std::string top;
  std::string point;
  std::string type;
  std::string options;
  fields >> skipped >> skipped >> skipped >> top >> point;
  while (fields >> skipped && skipped != "-") continue;
  fields >> type >> skipped >> options;
  if (type == "cgroup2") return mount{v2, top, point};
  if (type == "cgroup" && lists(options, controller)) return mount{v1, top, point};
  return std::nullopt;
}

struct control_group {
  cgroup_version kind;
  fs::path folder;
};

/// This process's group under a controller, and all its ancestors that can be seen.
std::vector<control_group> groups_under(const std::string& controller, const fs::path& root) {
  std::vector<control_group> groups;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; getline(mounts, line);) {
    const auto found = mount_in(line, controller);
    if (!found) continue;
    const auto group = own_group(root, found->kind, controller);
    if (!group) continue;

    fs::path folder = root / found->point.relative_path();
    groups.push_back({found->kind, folder});
    for (const fs::path& step : group->lexically_relative(found->top_group)) {
      if (step == "..") break;
      groups.push_back({found->kind, folder /= step});
    }
  }
  return groups;
}

}  // namespace

// No limit is "-1" in v1 and "max" in v2.
std::optional<double> cpu_quota(const std::string& root) {
  std::optional<double> tightest;
  for (const auto& [kind, folder] : groups_under("cpu", root)) {
    double quota = 0;
    double period = 0;
    if (kind == v1) {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    } else {
      std::ifstream(folder / "cpu.max") >> quota >> period;
    }
    if (quota <= 0 || period <= 0) continue;
    tightest = std::min(quota / period, tightest.value_or(quota / period));
  }
  return tightest;
}

// No limit is nearly 2^63 in v1 and "max" in v2.
std::uint64_t usable_memory(const std::string& root) {
  auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) *
               static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  for (const auto& [kind, folder] : groups_under("memory", root)) {
    std::ifstream file(folder / (kind == v1 ? "memory.limit_in_bytes" : "memory.max"));
    if (std::uint64_t limit = 0; file >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace lockstep::support
