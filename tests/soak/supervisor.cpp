#include "soak/supervisor.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <list>
#include <string>
#include <thread>

#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cluster/child_process.hpp"
#include "soak/checks.hpp"
#include "support/threads.hpp"

namespace lockstep::soak {
namespace {

constexpr std::chrono::milliseconds tick(50);

// A tick that took longer than this was suspended.
constexpr std::chrono::milliseconds longest_tick(1000);

std::string keep_busy() {
  while (true) board().is_time_up.load();
}

// As `taskset -a` does. The runtime under way goes on believing that it has its CPUs.
void squeeze(pid_t process, unsigned cpu) {
  cpu_set_t mask{};
  CPU_SET(cpu, &mask);
  std::error_code gone;
  for (std::filesystem::directory_iterator task("/proc/" + std::to_string(process) + "/task", gone);
       !gone && task != end(task); task.increment(gone)) {
    sched_setaffinity(std::stoi(task->path().filename()), sizeof mask, &mask);
  }
}

// Bursts last a second on average, and fill a quarter of the time.
void disturb(dice& roll, pid_t subject, std::list<test::child_process>& rivals) {
  const std::vector<unsigned> cpus = test::own_cpus();
  if (roll.one_in(20)) squeeze(subject, cpus[roll.below(cpus.size())]);
  if (rivals.empty() && roll.one_in(60)) {
    for (std::size_t count = roll.from(1, 2 * cpus.size()); count > 0; --count)
      rivals.emplace_back(keep_busy);
  } else if (roll.one_in(20)) {
    rivals.clear();
  }
}

}  // namespace

bool supervise(const supervision& terms, const std::function<void()>& subject) {
  dice roll(board().seed);
  const pid_t child = fork();
  if (child < 0) fail("cannot fork");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    subject();
    _exit(0);
  }

  std::list<test::child_process> rivals;
  std::chrono::duration<double> elapsed{};
  std::chrono::duration<double> idle{};
  auto last = std::chrono::steady_clock::now();
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    disturb(roll, child, rivals);
    std::this_thread::sleep_for(tick);
    const auto before = std::exchange(last, std::chrono::steady_clock::now());
    const std::chrono::duration<double> slept = last - before;
    const std::chrono::duration<double> awake = slept < longest_tick ? slept : tick;
    elapsed += awake;
    idle = board().has_progressed.exchange(false) ? idle.zero() : idle + awake;
    if (elapsed >= terms.length) board().is_time_up = true;
    if (idle >= terms.patience) {
      std::fprintf(stderr, "soak: hang: no progress for %.0f s\n", idle.count());
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
      return false;
    }
  }
  if (WIFSIGNALED(status)) std::fprintf(stderr, "soak: crash: signal %d\n", WTERMSIG(status));
  return status == 0;
}

}  // namespace lockstep::soak
