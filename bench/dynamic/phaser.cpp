#include "phaser.hpp"

#include <array>
#include <cerrno>
#include <stdexcept>
#include <system_error>

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/cores.hpp"

namespace lockstep::bench {
namespace {

void check(int failure, const char* what) {
  if (failure != 0) throw std::system_error(failure, std::generic_category(), what);
}

std::array<int, 2> new_pipe() {
  std::array<int, 2> ends{};
  check(pipe2(ends.data(), O_CLOEXEC) == 0 ? 0 : errno, "pipe");
  return ends;
}

}  // namespace

phaser_process::phaser_process(std::string java, std::string source) {
  const auto in = new_pipe();
  const auto out = new_pipe();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
  std::array<char*, 3> command{java.data(), source.data(), nullptr};
  const int failure = posix_spawn(&child_, command[0], &actions, nullptr, command.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(in[0]);
  close(out[1]);
  requests_ = fdopen(in[1], "w");
  answers_ = fdopen(out[0], "r");
  check(failure, command[0]);

  const std::array threads{static_cast<pid_t>(read_number()), static_cast<pid_t>(read_number())};
  for (std::size_t index = 0; index < threads.size(); ++index) {
    cpu_set_t mask{};
    CPU_SET(usable_cores()[index % usable_cores().size()], &mask);
    check(sched_setaffinity(threads[index], sizeof mask, &mask) == 0 ? 0 : errno, "pinning Java");
  }
  for (unsigned lap = 0; lap < 60; ++lap) seconds_per_crossing(10'000, lap % 2 * 10);
}

phaser_process::~phaser_process() {
  std::fclose(requests_);
  std::fclose(answers_);
  waitpid(child_, nullptr, 0);
}

double phaser_process::read_number() {
  std::array<char, 64> line{};
  if (std::fgets(line.data(), line.size(), answers_) == nullptr) {
    throw std::runtime_error("the Java process ended early");
  }
  return std::stod(line.data());
}

double phaser_process::seconds_per_crossing(unsigned crossings, unsigned churn_period) {
  std::fprintf(requests_, "%u %u\n", crossings, churn_period);
  std::fflush(requests_);
  return read_number();
}

}  // namespace lockstep::bench
