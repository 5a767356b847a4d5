#include "harness/peer_process.hpp"

#include <array>
#include <cerrno>
#include <stdexcept>
#include <system_error>

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace lockstep::bench {

peer_process::peer_process(std::vector<std::string> command) : program_(command.at(0)) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);

  // Unlike a pipe, a socket can be written without a SIGPIPE once the peer has died.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const int failure =
      posix_spawn(&child_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (failure != 0) {
    close(ends[0]);
    throw std::system_error(failure, std::generic_category(), program_);
  }
  channel_ = ends[0];
}

peer_process::~peer_process() {
  shutdown(channel_, SHUT_WR);
  waitpid(child_, nullptr, 0);
  close(channel_);
}

void peer_process::write_line(std::string line) {
  line += '\n';
  if (send(channel_, line.data(), line.size(), MSG_NOSIGNAL) != std::ssize(line)) {
    throw std::runtime_error(program_ + " ended early");
  }
}

std::string peer_process::read_line() {
  std::string line;
  for (char next = 0; read(channel_, &next, 1) == 1; line += next) {
    if (next == '\n') return line;
  }
  throw std::runtime_error(program_ + " ended early");
}

}  // namespace lockstep::bench
