// What the tests of process groups in shared memory have in common.
#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <utility>

#include <sched.h>
#include <sys/stat.h>

#include <lockstep/error.hpp>
#include <lockstep/process_group.hpp>

#include "child_process.hpp"

namespace lockstep::test {

inline std::string unused_name() {
  static int made = 0;
  return "shared-memory-test-" + std::to_string(getpid()) + "-" + std::to_string(++made);
}

inline std::string file_of(const std::string& name) {
  return "/dev/shm/lockstep-" + std::to_string(geteuid()) + "-" + name;
}

inline bool has_file(const std::string& name) { return std::filesystem::exists(file_of(name)); }

/// The group's file, as the calling process has it open.
inline std::optional<struct stat> open_file_of(const std::string& name) {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code gone;
    const std::string target = std::filesystem::read_symlink(entry, gone);
    struct stat status = {};
    if (target == file_of(name) + " (deleted)" && stat(entry.path().c_str(), &status) == 0) {
      return status;
    }
  }
  return std::nullopt;
}

inline std::string named(std::size_t id, pid_t pid) {
  return "process " + std::to_string(id) + " (pid " + std::to_string(pid) + ")";
}

inline std::string count_heads(process_group& group) {
  return std::to_string(group.all_reduce(1, sum));
}

inline std::string join_and_count(const std::string& name, std::size_t id, std::size_t size,
                                  const process_group_options& options = {}) {
  process_group group(name, id, size, options);
  return count_heads(group);
}

/// Posts to the latch once, when the process has sat down and waits for the others.
inline process_group_options announcing(const pipe_latch& seated) {
  return {.while_waiting = [&seated, is_first = true](auto) mutable {
    if (std::exchange(is_first, false)) seated.post();
  }};
}

/// A process that has begun to join, and is waiting.
class early_process {
 public:
  early_process(const std::string& name, std::size_t id, std::size_t size)
      : child([&] { return join_and_count(name, id, size, announcing(seated_)); }) {
    seated_.wait();
  }

 private:
  pipe_latch seated_;

 public:
  child_process child;
};

inline constexpr const char* no_namespaces = "this system refuses namespaces";

/// Only for a child. An unprivileged one needs a user namespace as well.
inline bool enter_namespaces(int kinds) {
  if (unshare(kinds) == 0) return true;
  const std::string user = std::to_string(geteuid());
  const std::string group = std::to_string(getegid());
  return unshare(CLONE_NEWUSER | kinds) == 0 &&
         std::ofstream("/proc/self/setgroups") << "deny" << std::flush &&
         std::ofstream("/proc/self/uid_map") << user + " " + user + " 1" << std::flush &&
         std::ofstream("/proc/self/gid_map") << group + " " + group + " 1" << std::flush;
}

}  // namespace lockstep::test
