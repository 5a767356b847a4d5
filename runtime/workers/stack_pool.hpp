#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace lockstep::detail {

/// A fiber's stack, above pages that fault when it overflows.
class stack {
 public:
  stack() = default;
  stack(std::byte* bottom, std::size_t size) noexcept : bottom_(bottom, unmap{size}) {}

  std::byte* bottom() const noexcept { return bottom_.get(); }
  std::size_t size() const noexcept { return bottom_.get_deleter().size; }

  /// Before a thread uses it. Pages that a thread on another NUMA node has touched are dropped, so
  /// that this one gets near ones.
  void bring_near() noexcept;

 private:
  struct unmap {
    std::size_t size;
    void operator()(std::byte* bottom) const noexcept;
  };
  std::unique_ptr<std::byte, unmap> bottom_{nullptr, unmap{0}};
  std::optional<unsigned> numa_node_;
};

/// Keeps stacks between runs, because mapping one costs as much as hundreds of switches.
class stack_pool {
 public:
  /// Throws `error` for a size that no stack can have.
  static void check_size(std::size_t usable_bytes);

  /// Throws `error`, saying what to change, if the system does not allow so many.
  std::vector<stack> take(std::size_t count, std::size_t usable_bytes);

  void give_back(stack used) noexcept;

 private:
  void grow(std::size_t count);

  std::mutex mutex_;
  std::size_t size_ = 0;
  std::vector<stack> free_;
};

/// How far below its stack's end a fiber starts. Fibers that all started at the same place in a
/// page would share a few sets of the cache. The rest of that page holds the first frames.
constexpr std::size_t stack_stagger(std::size_t serial) noexcept { return serial * 13 % 48 * 64; }

}  // namespace lockstep::detail
