// Real processes for tests, and latches between them.
#pragma once

#include <array>
#include <csignal>
#include <exception>
#include <functional>
#include <string>
#include <system_error>
#include <utility>

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace lockstep::test {

/// Made before a fork, it works across it. Each `post` ends one `wait`.
class pipe_latch {
 public:
  pipe_latch() {
    if (pipe(ends_.data()) != 0) throw std::system_error(errno, std::generic_category());
  }
  ~pipe_latch() {
    for (const int end : ends_) close(end);
  }
  pipe_latch(const pipe_latch&) = delete;
  pipe_latch& operator=(const pipe_latch&) = delete;

  void post(std::string text = {}) const {
    text.push_back('\0');
    if (write(ends_[1], text.data(), text.size()) < 0) _exit(1);
  }
  std::string wait() const {
    std::string text;
    for (char letter = 0; read(ends_[0], &letter, 1) == 1 && letter != 0;) text += letter;
    return text;
  }

 private:
  std::array<int, 2> ends_{};
};

[[noreturn]] inline void sleep_until_killed() {
  while (true) pause();
}

/// A fork that runs `body` and ends. It is killed if it is still there at the end of its scope.
class child_process {
 public:
  explicit child_process(const std::function<std::string()>& body) : pid_(fork()) {
    if (pid_ < 0) throw std::system_error(errno, std::generic_category());
    if (pid_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const int crash : {SIGABRT, SIGBUS, SIGSEGV}) std::signal(crash, SIG_DFL);
    try {
      answer_.post(body());
    } catch (const std::exception& thrown) {
      answer_.post(thrown.what());
    }
    _exit(0);
  }
  ~child_process() {
    if (pid_ <= 0) return;
    ::kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;

  pid_t pid() const noexcept { return pid_; }

  /// What the body returned, or the message of what it threw.
  std::string result() {
    int status = 0;
    waitpid(std::exchange(pid_, 0), &status, 0);
    return status == 0 ? answer_.wait() : "ended with status " + std::to_string(status);
  }

  /// Returns once it is a zombie, and leaves it one.
  void kill() const {
    ::kill(pid_, SIGKILL);
    siginfo_t ended{};
    waitid(P_PID, static_cast<id_t>(pid_), &ended, WEXITED | WNOWAIT);
  }

 private:
  pipe_latch answer_;
  pid_t pid_;
};

}  // namespace lockstep::test
