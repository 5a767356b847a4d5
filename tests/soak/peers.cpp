#include "soak/peers.hpp"

#include <chrono>
#include <csignal>
#include <map>

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "soak/checks.hpp"

namespace lockstep::soak {
namespace {

std::string group_name() { return "soak-" + std::to_string(getpid()) + "-job"; }

}  // namespace

std::string shm_prefix() { return "lockstep-" + std::to_string(geteuid()) + "-" + group_name(); }

peers::peers(dice& roll, bool has_victim) : size_(roll.from(2, 4)), own_id_(roll.below(size_)) {
  if (has_victim) victim_ = (own_id_ + roll.from(1, size_ - 1)) % size_;
}

void peers::join_as(std::size_t id, const std::string& name,
                    const std::function<void(process_group&)>& body) const {
  const auto take_part = [&] {
    // The supervisor keeps the time, because it knows when the soak was suspended.
    process_group group(name, id, size_, {.join_timeout = std::chrono::hours(24)});
    body(group);
  };
  if (!victim_ || victim_ == id) return take_part();
  expect_error<error>("process " + std::to_string(*victim_) + " (pid", take_part);
}

void peers::run(const std::function<void(process_group&)>& body) const {
  const std::string name = group_name();
  std::map<std::size_t, pid_t> children;
  for (std::size_t id = 0; id < size_; ++id) {
    if (id == own_id_) continue;
    children[id] = fork();
    expect(children[id] >= 0, "cannot fork");
    if (children[id] > 0) continue;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      join_as(id, name, body);
    } catch (const std::exception& thrown) {
      fail("wrong error in process " + std::to_string(id) + ": " + thrown.what());
    }
    _exit(0);
  }
  join_as(own_id_, name, body);
  for (const auto& [id, child] : children) {
    int status = 0;
    waitpid(child, &status, 0);
    expect(status == (victim_ == id ? SIGKILL : 0),
           "process " + std::to_string(id) + " ended with status " + std::to_string(status));
  }
}

}  // namespace lockstep::soak
