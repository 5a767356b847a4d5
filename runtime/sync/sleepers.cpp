// Futexes here are private to the process. Their timeouts are absolute, on CLOCK_MONOTONIC, which
// is what steady_clock reads.

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <ctime>

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <lockstep/detail/wait.hpp>

namespace lockstep::detail {
namespace {

using namespace std::chrono_literals;

// The kernel's `futex_waitv`, which headers before Linux 5.16 lack.
struct watched_word {
  std::uint64_t seen;
  std::uint64_t address;
  std::uint32_t flags = 2 | FUTEX_PRIVATE_FLAG;  // 32 bits wide
  std::uint32_t reserved = 0;
};
constexpr long sys_futex_waitv = 449;

// Few, because the list may be on a small fiber stack. A thread that waits for more words than
// this, or for several on a kernel without the call, looks at the rest at intervals.
constexpr std::size_t most_words = 16;
constexpr auto polling_interval = 1ms;

timespec to_timespec(deadline until) {
  const auto since_boot = until.time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(since_boot);
  return {.tv_sec = seconds.count(), .tv_nsec = (since_boot - seconds) / 1ns};
}

void futex_wait(const watched_word& word, deadline until) {
  const timespec limit = to_timespec(until);
  syscall(SYS_futex, word.address, FUTEX_WAIT_BITSET_PRIVATE, word.seen,
          until == never ? nullptr : &limit, nullptr, FUTEX_BITSET_MATCH_ANY);
}

void futex_wait_any(std::span<const watched_word> words, deadline until) {
  if (words.size() == 1) return futex_wait(words[0], until);
  const timespec limit = to_timespec(until);
  const long woken = syscall(sys_futex_waitv, words.data(), words.size(), 0,
                             until == never ? nullptr : &limit, CLOCK_MONOTONIC);
  if (woken >= 0 || errno == EAGAIN || errno == ETIMEDOUT || errno == EINTR) return;
  futex_wait(words[0], std::min(until, clock::now() + polling_interval));
}

wait_hook* active_hook() { return this_thread.in_task ? nullptr : this_thread.hook; }

}  // namespace

// Only the first sleeper writes, so a whole machine can fall asleep without a queue here.
std::uint32_t sleepers::raise_flag() noexcept {
  const std::uint32_t seen = word_.load();
  return (seen & someone_asleep) != 0 ? seen : word_.fetch_or(someone_asleep) | someone_asleep;
}

bool sleepers::block(std::span<sleepers* const> all, function_ref<bool()> ready, deadline until) {
  std::array<watched_word, most_words> words{};
  const std::size_t count = std::min(all.size(), words.size());
  while (true) {
    for (std::size_t i = 0; i < count; ++i) {
      words[i] = {all[i]->raise_flag(), reinterpret_cast<std::uintptr_t>(&all[i]->word_)};
    }
    if (ready()) return true;
    const deadline now = clock::now();
    if (now >= until) return false;
    futex_wait_any({words.data(), count},
                   count == all.size() ? until : std::min(until, now + polling_interval));
    if (ready()) return true;
  }
}

bool sleepers::sleep(function_ref<bool()> ready, deadline until) {
  if (wait_hook* const hook = active_hook()) return hook->suspend(ready, *this, until, true);
  return block(std::array{this}, ready, until);
}

bool sleepers::sleep_regardless(function_ref<bool()> ready, deadline until) {
  if (wait_hook* const hook = active_hook()) return hook->suspend(ready, *this, until, false);
  return block(std::array{this}, ready, until);
}

void sleepers::wake(std::uint32_t seen) noexcept {
  // Adding one lowers the flag and counts the wake-up. A waker that loses leaves it to the winner.
  if (word_.compare_exchange_strong(seen, seen + 1)) {
    syscall(SYS_futex, &word_, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
  }
}

}  // namespace lockstep::detail
