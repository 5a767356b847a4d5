#include "workers/fork_guard.hpp"

#include <atomic>
#include <new>

#include <pthread.h>

namespace lockstep::detail {
namespace {

// How many forks lie between the first process and this one. It changes only in a new child.
constinit std::atomic<std::uint64_t> generation = 0;

std::uint64_t watch_for_forks() {
  static const int failure = pthread_atfork(nullptr, nullptr, [] { ++generation; });
  if (failure != 0) throw std::bad_alloc();
  return generation;
}

}  // namespace

fork_guard::fork_guard() : generation_(watch_for_forks()) {}

bool fork_guard::is_in_child() const noexcept { return generation != generation_; }

}  // namespace lockstep::detail
