// The one way to wait, for a condition that another process brings about.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include <lockstep/detail/wait.hpp>
#include <lockstep/function_ref.hpp>

namespace lockstep::detail::shm {

/// Takes how long a wait has lasted, and returns how long it may sleep, as `lookout::look` does.
using look_function = function_ref<std::chrono::nanoseconds(std::chrono::nanoseconds)>;

/// The protocol of `sleepers` in shared memory. Its futex is not private, and it leaves fibers to
/// the lookout.
class doorbell {
 public:
  /// Call after making the condition true, with seq_cst. With nobody asleep it is one read.
  void ring() noexcept {
    if (const std::uint32_t seen = word_.load(); (seen & someone_asleep) != 0) wake(seen);
  }

  /// Spins, yields and sleeps until `ready`, or until `look` throws. A dead process rings no bell,
  /// so `look` is called at least fifty times a second.
  void await(function_ref<bool()> ready, crowding crowd, look_function look);

 private:
  static constexpr std::uint32_t someone_asleep = 1;
  void sleep(function_ref<bool()> ready, std::chrono::nanoseconds limit);
  void wake(std::uint32_t seen) noexcept;

  std::atomic<std::uint32_t> word_;
};

}  // namespace lockstep::detail::shm
