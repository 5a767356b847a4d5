#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <filesystem>
#include <fstream>
#include <functional>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <sched.h>
#include <unistd.h>

namespace lockstep::test {

/// Runs `body(index)` on new threads, joins them and rethrows the first one's exception. Catch2's
/// macros are not thread-safe, so bodies record what they see and the test checks it afterwards.
inline void on_threads(std::size_t count, const std::function<void(std::size_t)>& body) {
  std::vector<std::exception_ptr> thrown(count);
  {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (std::size_t index = 0; index < count; ++index) {
      threads.emplace_back([&, index] {
        try {
          body(index);
        } catch (...) {
          thrown[index] = std::current_exception();
        }
      });
    }
  }
  for (const auto& each : thrown) {
    if (each) std::rethrow_exception(each);
  }
}

/// Usually nothing, sometimes a yield, and now and then long enough for waiters to fall asleep.
inline void dawdle(std::minstd_rand& random) {
  const auto roll = random() % 64;
  if (roll == 0) {
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 600));
  } else if (roll < 12) {
    std::this_thread::yield();
  }
}

/// Polls for something that must happen, and says whether it did within a generous limit.
inline bool eventually(const std::function<bool()>& holds) {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > limit) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

/// Whether the kernel has the thread asleep, as opposed to running or runnable.
inline bool is_asleep(pid_t thread) {
  std::string stat;
  std::getline(std::ifstream("/proc/self/task/" + std::to_string(thread) + "/stat"), stat);
  return stat.find(") S ") != std::string::npos;
}

inline std::size_t thread_count() {
  const std::filesystem::directory_iterator tasks("/proc/self/task");
  return static_cast<std::size_t>(std::distance(begin(tasks), end(tasks)));
}

/// The CPUs that the calling thread may run on.
inline std::vector<unsigned> own_cpus() {
  cpu_set_t mask{};
  sched_getaffinity(0, sizeof mask, &mask);
  std::vector<unsigned> ids;
  for (unsigned id = 0; id < CPU_SETSIZE; ++id) {
    if (CPU_ISSET(id, &mask)) ids.push_back(id);
  }
  return ids;
}

inline void confine_to(unsigned cpu) {
  cpu_set_t mask{};
  CPU_SET(cpu, &mask);
  sched_setaffinity(0, sizeof mask, &mask);
}

/// The message of what `action` throws, or nothing.
inline std::string message_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& thrown) {
    return thrown.what();
  }
  return {};
}

}  // namespace lockstep::test
