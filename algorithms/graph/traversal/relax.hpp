// The inner loop of shortest paths.
//
// Distances are read and lowered with relaxed order. They only fall, so an old value lets too many
// offers through and never too few, and the barrier that ends the superstep publishes them.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <span>

#include <lockstep/graph/arc_run.hpp>

#include "buckets.hpp"

namespace lockstep::graph::traversing {

/// Starts to take a line from the other cores' caches. On x86, `__builtin_prefetch` would only
/// share it unless the whole build assumed a newer processor.
inline void prefetch_to_own(const void* address) noexcept {
#if defined(__x86_64__)
  asm("prefetchw %0" : : "m"(*static_cast<const char*>(address)));
#else
  __builtin_prefetch(address, 1);
#endif
}

/// Lowers distances to the offers that beat them, and files those offers.
template <class Distance>
void accept(std::span<const offer<Distance>> offers, Distance* distances, buckets<Distance>& into) {
  constexpr std::size_t lead = 16;  // Exchanges that take as long as fetching one line.
  for (const auto& each : offers.first(std::min(lead, offers.size()))) {
    prefetch_to_own(distances + each.to);
  }
  for (std::size_t i = 0; i < offers.size(); ++i) {
    if (i + lead < offers.size()) prefetch_to_own(distances + offers[i + lead].to);
    const offer<Distance> made = offers[i];
    const std::atomic_ref best(distances[made.to]);
    for (Distance known = best.load(std::memory_order_relaxed); made.distance < known;) {
      if (best.compare_exchange_weak(known, made.distance, std::memory_order_relaxed)) {
        into.add(made);
        break;
      }
    }
  }
}

/// Offers each arc's target the path through its owner. Few offers are any good, and no branch can
/// predict which, so they are first sifted without one; that keeps many reads under way at once.
template <class Distance, class Weight>
void relax(std::span<const arc_run> batch, const vertex* targets, const Weight* weights,
           Distance* distances, buckets<Distance>& into) {
  const auto distance_of = [=](vertex v) {
    return std::atomic_ref(distances[v]).load(std::memory_order_relaxed);
  };
  const auto prefetch = [=](const arc_run& run) {
    run.prefetch(targets);
    run.prefetch(weights);
    __builtin_prefetch(distances + run.owner);
  };

  std::array<offer<Distance>, 2 * arc_run::longest> sifted;
  std::size_t count = 0;
  visit_runs(batch, prefetch, [&](arc_run run) {
    const Distance start = distance_of(run.owner);
    std::size_t kept = count;
    for (const std::size_t arc : run.arcs()) {
      const offer<Distance> made{targets[arc], start + static_cast<Distance>(weights[arc])};
      sifted[kept] = made;
      kept += made.distance < distance_of(made.to);
    }
    count = kept;
    if (count > arc_run::longest) {
      accept<Distance>({sifted.data(), std::exchange(count, 0)}, distances, into);
    }
  });
  accept<Distance>({sifted.data(), count}, distances, into);
}

}  // namespace lockstep::graph::traversing
