// The inner loop of shortest paths.
//
// Distances are read and lowered with relaxed order. They only fall, so an old value lets too many
// offers through and never too few, and the barrier that ends the superstep publishes them.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "batches.hpp"
#include "buckets.hpp"

namespace lockstep::graph::traversing {

/// Starts to take a line from the other cores' caches. On x86, `__builtin_prefetch` would only
/// share it unless the whole build assumed a newer processor.
inline void prefetch_to_own(const void* address) noexcept {
#if defined(__x86_64__)
  asm volatile("prefetchw %0" : : "m"(*static_cast<const char*>(address)));
#else
  __builtin_prefetch(address, 1);
#endif
}

/// Offers in the making. Each stage is a loop of its own over many of them, whatever the degrees,
/// and so can prefetch the distances that it is going to need.
template <class Distance>
class offer_buffer {
 public:
  offer_buffer(Distance* distances, buckets<Distance>& into) noexcept
      : distances_(distances), into_(into) {}

  template <class Weight>
  void add(Distance start, const vertex* targets, const Weight* weights, std::size_t count) {
    // Through the signed type, the conversion has a vector instruction.
    using addend = std::conditional_t<std::is_integral_v<Distance>, std::int32_t, Distance>;
    vertex* __restrict const to = to_.data() + size_;
    Distance* __restrict const lengths = lengths_.data() + size_;
    for (std::size_t i = 0; i < count; ++i) {
      to[i] = targets[i];
      lengths[i] = start + static_cast<Distance>(static_cast<addend>(weights[i]));
    }
    size_ += count;
    if (size_ > arc_run::longest) flush();
  }

  void flush() { accept(sift(std::exchange(size_, 0))); }

 private:
  /// Keeps the offers that beat what is known. They are few, and no branch could predict which.
  std::size_t sift(std::size_t count) {
    constexpr std::size_t lead = 64;  // Comparisons that take as long as a trip to memory.
    Distance* const distances = distances_;
    for (std::size_t i = 0; i < std::min(lead, count); ++i) __builtin_prefetch(distances + to_[i]);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count; ++i) {
      if (i + lead < count) __builtin_prefetch(distances + to_[i + lead]);
      sifted_[kept] = static_cast<std::uint16_t>(i);
      kept += lengths_[i] < std::atomic_ref(distances[to_[i]]).load(std::memory_order_relaxed);
    }
    return kept;
  }

  /// Lowers distances to the sifted offers, and files those that still win.
  void accept(std::size_t count) {
    constexpr std::size_t lead = 16;  // Exchanges that take as long as fetching one line.
    const auto prefetch = [&](std::size_t i) { prefetch_to_own(distances_ + to_[sifted_[i]]); };
    for (std::size_t i = 0; i < std::min(lead, count); ++i) prefetch(i);
    for (std::size_t i = 0; i < count; ++i) {
      if (i + lead < count) prefetch(i + lead);
      const offer<Distance> made{to_[sifted_[i]], lengths_[sifted_[i]]};
      const std::atomic_ref best(distances_[made.to]);
      for (Distance known = best.load(std::memory_order_relaxed); made.distance < known;) {
        if (best.compare_exchange_weak(known, made.distance, std::memory_order_relaxed)) {
          into_.add(made);
          break;
        }
      }
    }
  }

  static constexpr std::size_t capacity = std::size_t{2} * arc_run::longest;

  Distance* distances_;
  buckets<Distance>& into_;
  std::size_t size_ = 0;
  std::array<vertex, capacity> to_;
  std::array<Distance, capacity> lengths_;
  std::array<std::uint16_t, capacity> sifted_;
};

/// Offers each arc's target the path through its owner. Whole weights must be below 2^31.
template <class Distance, class Weight>
void relax(std::span<const arc_run> batch, const vertex* targets, const Weight* weights,
           Distance* distances, buckets<Distance>& into) {
  const auto prefetch = [=](const arc_run& run) {
    run.prefetch(targets);
    run.prefetch(weights);
    __builtin_prefetch(distances + run.owner);
  };
  offer_buffer<Distance> offers(distances, into);
  visit_runs(batch, prefetch, [=, &offers](arc_run run) {
    const Distance start = std::atomic_ref(distances[run.owner]).load(std::memory_order_relaxed);
    offers.add(start, targets + run.first, weights + run.first, run.count);
  });
  offers.flush();
}

}  // namespace lockstep::graph::traversing
