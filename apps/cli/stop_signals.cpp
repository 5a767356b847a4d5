#include "stop_signals.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <ctime>
#include <string>

#include <unistd.h>

#include "launch.hpp"

namespace lockstep::cli {
namespace {

/// `timeout` signals a process and then its group, and that is one request, not two.
constexpr std::int64_t echo_nanoseconds = 100'000'000;

/// When the first signal came, or zero. A handler can reach only a global.
std::atomic<std::int64_t> first_signal_at = 0;
static_assert(std::atomic<std::int64_t>::is_always_lock_free);
std::atomic<bool> has_signal = false;
std::array<char, 128> acknowledgement;
std::size_t acknowledgement_size = 0;

/// A slow step would otherwise seem to ignore the signal, and invite the one that loses the run.
void acknowledge() {
  has_signal = true;
  const int interrupted_errno = errno;
  std::signal(SIGPIPE, SIG_IGN);  // the same Ctrl-C may have ended a `tee` that was reading
  [[maybe_unused]] const auto written =
      write(STDERR_FILENO, acknowledgement.data(), acknowledgement_size);
  errno = interrupted_errno;
}

void note_signal(int number) {
  timespec time = {};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const std::int64_t now = time.tv_sec * std::int64_t{1'000'000'000} + time.tv_nsec;
  std::int64_t first = 0;
  if (first_signal_at.compare_exchange_strong(first, now)) return acknowledge();
  if (now - first < echo_nanoseconds || number == SIGHUP) return;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

stop_signals::stop_signals(std::string_view step) {
  const std::string words = "\nlockstep: stopping after this " + std::string(step) +
                            "; a second signal ends it at once, unsaved\n";
  // A launcher passes a signal on to every process.
  acknowledgement_size =
      words.copy(acknowledgement.data(), is_first_process() ? acknowledgement.size() : 0);
  first_signal_at = 0;
  has_signal = false;
  struct sigaction action = {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;  // an environment may be in a system call
  sigaction(SIGINT, &action, &old_interrupt_);
  sigaction(SIGTERM, &action, &old_terminate_);
  sigaction(SIGHUP, nullptr, &old_hang_up_);
  if (old_hang_up_.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // or it is `nohup`
}

stop_signals::~stop_signals() {
  if (has_arrived()) return;  // its echo may be still to come
  sigaction(SIGINT, &old_interrupt_, nullptr);
  sigaction(SIGTERM, &old_terminate_, nullptr);
  sigaction(SIGHUP, &old_hang_up_, nullptr);
}

const std::atomic<bool>& stop_signals::arrival() { return has_signal; }

}  // namespace lockstep::cli
