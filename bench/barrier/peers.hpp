// Other barriers behind one interface. The first two only spin, and check nothing.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <pthread.h>

#include <lockstep/detail/wait.hpp>

namespace lockstep::bench {

/// The floor: one word that only ever counts up.
class bare_counter {
 public:
  explicit bare_counter(std::size_t threads) : threads_(threads), goals_(threads) {}

  void arrive_and_wait(std::size_t index) {
    const std::uint64_t goal = goals_[index].value += threads_;
    if (++count_ == goal) return;
    while (count_ < goal) detail::relax_cpu();
  }

 private:
  struct alignas(line_pair) own_goal {
    std::uint64_t value = 0;
  };
  std::uint64_t threads_;
  std::vector<own_goal> goals_;
  alignas(line_pair) std::atomic<std::uint64_t> count_ = 0;
};

/// Each thread raises a flag of its own; thread 0 scans them all and then raises its own.
class flag_scan {
 public:
  explicit flag_scan(std::size_t threads) : flags_(threads) {}

  void arrive_and_wait(std::size_t index) {
    const std::uint64_t phase = ++flags_[index].crossings;
    if (index == 0) {
      for (std::size_t other = 1; other < flags_.size(); ++other) await(other, phase);
    }
    flags_[index].raised.store(phase, std::memory_order_release);  // pairs with `await`
    if (index != 0) await(0, phase);
  }

 private:
  void await(std::size_t other, std::uint64_t phase) const {
    while (flags_[other].raised < phase) detail::relax_cpu();
  }

  struct flag {
    alignas(line_pair) std::atomic<std::uint64_t> raised = 0;
    alignas(line_pair) std::uint64_t crossings = 0;
  };
  std::vector<flag> flags_;
};

class posix_barrier {
 public:
  explicit posix_barrier(std::size_t threads) {
    pthread_barrier_init(&barrier_, nullptr, static_cast<unsigned>(threads));
  }
  ~posix_barrier() { pthread_barrier_destroy(&barrier_); }
  posix_barrier(const posix_barrier&) = delete;
  posix_barrier& operator=(const posix_barrier&) = delete;

  void arrive_and_wait() { pthread_barrier_wait(&barrier_); }

 private:
  pthread_barrier_t barrier_{};
};

}  // namespace lockstep::bench
