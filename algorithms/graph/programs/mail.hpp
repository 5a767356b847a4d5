#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include <lockstep/graph/detail/program_body.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/range.hpp>
#include <lockstep/runtime.hpp>

namespace lockstep::detail::pregel {

/// An array of items that each start with an `address`, sorted by recipient and then by sender.
class mail {
 public:
  /// Items, back to back.
  using pile = std::span<const std::byte>;

  explicit mail(std::size_t item_size) : item_size_(item_size) {}

  std::size_t size() const noexcept { return size_; }
  pile items(range which) const noexcept {
    return {items_.data() + which.start() * item_size_, which.size() * item_size_};
  }
  address operator[](std::size_t i) const noexcept {
    address found{};
    std::memcpy(&found, items_.data() + i * item_size_, sizeof found);
    return found;
  }

  /// The first item of `within` that is not before `bound`, in time logarithmic in its distance.
  std::size_t seek(range within, address bound) const noexcept {
    const auto is_before = [&](std::size_t i) {
      const address item = (*this)[i];
      return item.to < bound.to || (item.to == bound.to && item.from < bound.from);
    };
    std::size_t low = within.start();
    std::size_t step = 1;
    for (; low + step <= within.stop() && is_before(low + step - 1); step *= 2) low += step;
    for (step /= 2; step != 0; step /= 2) {
      if (low + step <= within.stop() && is_before(low + step - 1)) low += step;
    }
    return low;
  }

  void clear() noexcept { size_ = 0; }

  /// Drops the items and returns room for `count` others, to be filled and then given to `sort`.
  std::span<std::byte> refill(runtime& rt, std::size_t count);

  /// Replaces the items with those of `piles`, which taken together are in the senders' order.
  /// Items with the same address keep their order.
  void sort(runtime& rt, std::span<const pile> piles, std::size_t vertex_count);

 private:
  struct digit;

  void reserve(runtime& rt, numa_array<std::byte>& store) const;
  void sort_few(runtime& rt, std::span<const pile> piles);
  template <class Size>
  void sort_by(runtime& rt, digit key, std::span<const pile> piles, std::size_t tasks, Size bytes);

  std::size_t item_size_;
  std::size_t size_ = 0;
  numa_array<std::byte> items_;
  numa_array<std::byte> spare_;
  std::vector<std::size_t> places_;  // for each task and each value of a digit
};

}  // namespace lockstep::detail::pregel
