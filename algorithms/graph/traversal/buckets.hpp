// One worker's vertices that wait to be visited, by distance. A window of buckets is open, and what
// lies beyond waits in a heap, so neither memory nor time depends on the number of empty buckets.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include <lockstep/graph/vertex.hpp>
#include <lockstep/numa_array.hpp>

#include "crew.hpp"

namespace lockstep::graph::traversing {

/// A path of this length leads to this vertex. It is out of date once a shorter one is known.
template <class Distance>
struct offer {
  vertex to;
  Distance distance;

  friend bool operator>(offer a, offer b) noexcept { return a.distance > b.distance; }
};

/// Enough that few offers go through the heap, and few enough to stay in cache.
inline constexpr std::size_t open_buckets = 1024;

/// Which of the open buckets hold anything.
class bucket_mask {
 public:
  void set(std::size_t bucket) noexcept { words_[bucket / 64] |= std::uint64_t{1} << bucket % 64; }
  void reset(std::size_t bucket) noexcept {
    words_[bucket / 64] &= ~(std::uint64_t{1} << bucket % 64);
  }
  void merge(const bucket_mask& other) noexcept {
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
  }

  /// The first that does, or `open_buckets`. None before `from` may.
  std::size_t first(std::size_t from) const noexcept {
    for (std::size_t i = from / 64; i < words_.size(); ++i) {
      if (words_[i] != 0) return i * 64 + static_cast<unsigned>(std::countr_zero(words_[i]));
    }
    return open_buckets;
  }

 private:
  std::array<std::uint64_t, open_buckets / 64> words_{};
};

template <class Distance>
class alignas(worker_spacing) buckets {
 public:
  buckets(runtime& rt, double delta)
      : rt_(&rt), per_distance_(std::min(1 / delta, std::numeric_limits<double>::max())) {}

  const bucket_mask& occupied() const noexcept { return occupied_; }
  std::size_t size(std::size_t bucket) const noexcept { return open_[bucket].size; }

  /// The distance must not lie before the window.
  void add(offer<Distance> made) {
    const double place = place_of(made.distance);
    if (place >= open_buckets) [[unlikely]] {
      beyond_.push(made);
      return;
    }
    const auto bucket = static_cast<std::uint32_t>(place);
    pile& into = open_[bucket];
    const std::size_t slot = into.size++ % block_size;
    if (slot == 0) [[unlikely]] {
      into.newest = new_block(into.newest);
      occupied_.set(bucket);
    }
    into.newest->offers[slot] = made;
  }

  /// Empties a bucket through calls of `take(span of offers)`.
  template <class Take>
  void drain(std::size_t bucket, const Take& take) {
    occupied_.reset(bucket);
    for (pile rest = std::exchange(open_[bucket], {}); rest.size != 0;) {
      block* const top = std::exchange(rest.newest, rest.newest->older);
      const std::size_t count = (rest.size - 1) % block_size + 1;
      take(std::span<const offer<Distance>>(top->offers.data(), count));
      rest.size -= count;
      top->older = std::exchange(spare_, top);
    }
  }

  std::optional<Distance> least_beyond() const {
    return beyond_.empty() ? std::nullopt : std::optional(beyond_.top().distance);
  }

  /// Moves the window, which must be empty, to start at this distance.
  void reopen(Distance start) {
    start_ = start;
    while (!beyond_.empty() && place_of(beyond_.top().distance) < open_buckets) {
      add(beyond_.top());
      beyond_.pop();
    }
  }

 private:
  /// Small, because every bucket that is in use has a block that is partly empty.
  static constexpr std::size_t block_size = 128;

  struct block {
    block* older;
    std::array<offer<Distance>, block_size> offers;
  };
  struct pile {
    block* newest = nullptr;
    std::size_t size = 0;
  };

  double place_of(Distance distance) const noexcept {
    return static_cast<double>(distance - start_) * per_distance_;
  }

  block* new_block(block* older) {
    if (spare_ == nullptr && unused_.empty()) add_slab();
    block* made = spare_;
    if (made != nullptr) {
      spare_ = made->older;
    } else {
      made = unused_.data();
      unused_ = unused_.subspan(1);
    }
    made->older = older;
    return made;
  }

  // A small search gets by on the first slab. The others are large enough for huge pages.
  void add_slab() {
    const std::size_t bytes = slabs_.empty() ? 256U << 10 : 8U << 20;
    unused_ = slabs_.emplace_back(*rt_, bytes / sizeof(block),
                                  array_options{.pages = page_placement::on_demand});
  }

  runtime* rt_;
  double per_distance_;
  Distance start_ = 0;
  bucket_mask occupied_;
  std::array<pile, open_buckets> open_{};
  std::priority_queue<offer<Distance>, std::vector<offer<Distance>>, std::greater<>> beyond_;
  std::vector<numa_array<block>> slabs_;
  std::span<block> unused_;
  block* spare_ = nullptr;
};

}  // namespace lockstep::graph::traversing
