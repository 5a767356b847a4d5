// All the workers' buckets, as one queue of frontiers in order of distance.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <lockstep/graph/frontier.hpp>

#include "batches.hpp"
#include "buckets.hpp"

namespace lockstep::graph::traversing {

template <class Distance>
class bucket_queue {
 public:
  bucket_queue(runtime& rt, double delta, const Distance* distances) : distances_(distances) {
    workers_.reserve(rt.workers());
    while (workers_.size() < rt.workers()) workers_.emplace_back(rt, delta);
  }

  /// Where a worker adds offers, none of them shorter than those last taken.
  buckets<Distance>& of(std::size_t worker) noexcept {
    if (worker != 0 && !helpers_added_) helpers_added_ = true;
    return workers_[worker];
  }

  /// Empties the first bucket, and makes `front` of its vertices whose offers still stand. Returns
  /// false if all are empty.
  bool take_first(traversal& walk, frontier& front) {
    if (!find_first()) return false;
    // While only the leader has work, it looks at nobody else's buckets.
    const std::size_t suppliers = held_by_helpers_.first(first_) == first_ ? workers_.size() : 1;
    held_by_helpers_.reset(first_);
    std::size_t offers = 0;
    for (const auto& each : std::span(workers_).first(suppliers)) offers += each.size(first_);

    const auto supply = [&](std::size_t worker, std::vector<vertex>& list) {
      std::size_t kept = list.size();
      list.resize(kept + workers_[worker].size(first_));
      // A vertex's offers all differ, so at most one stands.
      workers_[worker].drain(first_, [&](std::span<const offer<Distance>> some) {
        for (const offer<Distance> each : some) __builtin_prefetch(distances_ + each.to);
        for (const offer<Distance> each : some) {
          list[kept] = each.to;
          kept += distances_[each.to] == each.distance;
        }
      });
      list.resize(kept);
    };
    batches::assemble(walk, front, suppliers, offers, supply);
    return true;
  }

 private:
  bool find_first() {
    if (helpers_added_) survey_helpers();
    first_ = std::min(workers_[0].occupied().first(first_), held_by_helpers_.first(first_));
    if (first_ < open_buckets) return true;

    std::optional<Distance> least;
    for (const buckets<Distance>& each : workers_) {
      const std::optional<Distance> own = each.least_beyond();
      if (own && (!least || *own < *least)) least = own;
    }
    if (!least) return false;
    for (buckets<Distance>& each : workers_) each.reopen(*least);
    survey_helpers();
    first_ = 0;
    return true;
  }

  void survey_helpers() {
    for (const auto& each : std::span(workers_).subspan(1)) held_by_helpers_.merge(each.occupied());
    helpers_added_ = false;
  }

  const Distance* distances_;
  std::vector<buckets<Distance>> workers_;
  bucket_mask held_by_helpers_;
  std::atomic<bool> helpers_added_ = false;
  std::size_t first_ = 0;
};

}  // namespace lockstep::graph::traversing
