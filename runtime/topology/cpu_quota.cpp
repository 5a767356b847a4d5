#include "topology/cpu_quota.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>

namespace lockstep::detail {
namespace {

namespace fs = std::filesystem;

enum class version { v1, v2 };

bool lists_cpu(const std::string& comma_separated) {
  return ("," + comma_separated + ",").find(",cpu,") != std::string::npos;
}

// Lines of /proc/self/cgroup read "4:cpu,cpuacct:/path" in v1 and "0::/path" in v2.
std::optional<fs::path> own_group(const fs::path& root, version wanted) {
  std::ifstream file(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (getline(file, id, ':') && getline(file, controllers, ':') && getline(file, path)) {
    if (wanted == version::v1 ? lists_cpu(controllers) : controllers.empty()) return path;
  }
  return std::nullopt;
}

// No limit is "-1" in v1 and "max" in v2.
std::optional<double> quota_in(const fs::path& group, version kind) {
  double quota = 0;
  double period = 0;
  if (kind == version::v1) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  } else {
    std::ifstream(group / "cpu.max") >> quota >> period;
  }
  if (quota > 0 && period > 0) return quota / period;
  return std::nullopt;
}

struct mount {
  version kind;
  fs::path top_group;  // a container sees only part of the hierarchy
  fs::path point;
};

// A line of mountinfo: "id parent device top point options... - type source options".
std::optional<mount> cpu_mount(const std::string& line) {
  std::istringstream fields(line);
  std::string skipped;
  std::string top;
  std::string point;
  std::string type;
  std::string options;
  fields >> skipped >> skipped >> skipped >> top >> point;
  while (fields >> skipped && skipped != "-") continue;
  fields >> type >> skipped >> options;
  if (type == "cgroup2") return mount{version::v2, top, point};
  if (type == "cgroup" && lists_cpu(options)) return mount{version::v1, top, point};
  return std::nullopt;
}

}  // namespace

std::optional<double> cpu_quota(const fs::path& root) {
  std::optional<double> tightest;
  const auto consider = [&](const fs::path& group, version kind) {
    if (const auto quota = quota_in(group, kind)) {
      tightest = std::min(*quota, tightest.value_or(*quota));
    }
  };

  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; getline(mounts, line);) {
    const auto found = cpu_mount(line);
    if (!found) continue;
    const auto group = own_group(root, found->kind);
    if (!group) continue;

    fs::path folder = root / found->point.relative_path();
    consider(folder, found->kind);
    for (const fs::path& step : group->lexically_relative(found->top_group)) {
      if (step == "..") break;
      consider(folder /= step, found->kind);
    }
  }
  return tightest;
}

}  // namespace lockstep::detail
