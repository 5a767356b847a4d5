#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace lockstep {
namespace detail {
class async_collectives;
class async_queue;
}  // namespace detail

/// An asynchronous collective that has been started. Until it is done, its buffers must stay alive,
/// its input unchanged and its output untouched. Only the rank that started it may use this.
class [[nodiscard]] pending {
 public:
  /// One that is done already.
  pending() = default;
  pending(pending&&) noexcept = default;

  /// These two wait as well, but leave a failure of the run to the rank's next collective.
  pending& operator=(pending&& other) noexcept;
  ~pending() { settle(); }

  /// Works on the collective until it is done. Throws `error` if the run fails.
  void wait();

  /// Works on one piece of it, or else lets the worker's other fibers run, and says whether it is
  /// done. Throws `error` if the run has failed.
  bool test();

 private:
  friend detail::async_collectives;
  friend detail::async_queue;
  pending(std::shared_ptr<detail::async_queue> queue, std::size_t id, std::uint64_t ticket) noexcept
      : queue_(std::move(queue)), id_(id), ticket_(ticket) {}

  void settle() noexcept;

  std::shared_ptr<detail::async_queue> queue_;
  std::size_t id_ = 0;
  std::uint64_t ticket_ = 0;
  std::shared_ptr<void> operation_;
};

}  // namespace lockstep
