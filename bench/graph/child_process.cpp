#include "child_process.hpp"

#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/race.hpp"
#include "temporary_file.hpp"

namespace lockstep::bench {
namespace {

constexpr std::string_view peak_label = "Peak KiB:";
constexpr std::string_view lifetime_label = "Lifetime:";

/// Returns whether the command succeeded. Its standard output goes to `output`, if that is given.
bool spawn_and_wait(char** command, const char* output = nullptr) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output != nullptr) {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output, O_WRONLY, 0);
  }
  pid_t child = 0;
  const int failure = posix_spawnp(&child, command[0], &actions, nullptr, command, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), command[0]);

  int status = 0;
  return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

}  // namespace

double child_report::number_after(std::string_view label) const {
  const std::size_t at = output.find(label);
  if (at == std::string::npos) {
    throw std::runtime_error(fmt::format("no \"{}\" in a child's output:\n{}", label, output));
  }
  return std::stod(output.substr(at + label.size()));
}

double child_report::peak_bytes() const { return 1024 * number_after(peak_label); }

double child_report::lifetime() const { return number_after(lifetime_label); }

child_report run_child(std::vector<std::string> command) {
  std::string launcher = own_program();
  std::string mode(launcher_mode);
  std::vector<char*> arguments{launcher.data(), mode.data()};
  std::string shown;
  for (std::string& argument : command) {
    arguments.push_back(argument.data());
    shown += ' ' + argument;
  }
  arguments.push_back(nullptr);

  const temporary_file log(".txt");
  const bool succeeded = spawn_and_wait(arguments.data(), log.path().c_str());
  std::ostringstream output;
  output << std::ifstream(log.path()).rdbuf();
  if (!succeeded) throw std::runtime_error(fmt::format("this failed:{}\n{}", shown, output.str()));
  return {output.str()};
}

std::string own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

int launcher_main(char** command) {
  bool succeeded = false;
  const double seconds = seconds_for([&] { succeeded = spawn_and_wait(command); });
  if (!succeeded) return 1;
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  fmt::print("{} {}\n{} {}\n", peak_label, usage.ru_maxrss, lifetime_label, seconds);
  return 0;
}

}  // namespace lockstep::bench
