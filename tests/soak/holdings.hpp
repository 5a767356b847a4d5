#pragma once

#include <cstddef>
#include <string>

namespace lockstep::soak {

/// What the process holds between two rounds.
struct holdings {
  /// Gives threads that have been joined time to vanish.
  static holdings measure();

  /// Fails if this is more than `start`, beyond what the allocators may keep in their caches.
  void expect_no_leak_since(const holdings& start) const;

  std::string describe() const;

  std::size_t heap_bytes = 0;
  std::size_t mapped_bytes = 0;  ///< Apart from the heap.
  std::size_t mappings = 0;
  std::size_t descriptors = 0;
  std::size_t threads = 0;
  std::size_t shm_files = 0;
};

}  // namespace lockstep::soak
