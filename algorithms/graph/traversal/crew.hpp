// The ranks behind a traversal. Rank 0 leads: it runs the algorithm, and does small jobs alone. The
// others wait at a barrier, which the leader comes to only with a job that is worth sharing.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <vector>

#include <lockstep/function_ref.hpp>
#include <lockstep/runtime.hpp>
#include <lockstep/stop_scope.hpp>

namespace lockstep::graph::traversing {

/// Keeps one worker's data off the cache lines of the next, and off the lines fetched with those.
inline constexpr std::size_t worker_spacing = 128;

/// Work is counted in arcs. Getting to a vertex and its list costs about as much as this many.
inline constexpr std::uint64_t vertex_cost = 4;

class crew {
 public:
  explicit crew(std::size_t size) : queues_(size) {}

  /// Calls `lead` on rank 0. Only it may use the members below.
  void run(runtime& rt, function_ref<void()> lead);

  std::size_t size() const noexcept { return queues_.size(); }

  /// How many workers take part in this much work: all, or the leader alone.
  std::size_t hands_for(std::uint64_t cost) const noexcept {
    // Below this, two barriers and the lines that change cores cost more than the help saves.
    constexpr std::uint64_t least_shared_cost = 1U << 14;
    return cost < least_shared_cost ? 1 : size();
  }

  /// Shows the watch for stalls that the leader is getting on while the others wait.
  /// Throws `cancelled` as `share` does.
  void note_progress() {
    heed_stop();
    // Relaxed, with no partner: the count publishes nothing.
    steps_.store(steps_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }

  /// Has every worker call `job(worker)`, and then throws the first exception of any. Throws
  /// `cancelled` instead if the `stop_scope` in which the crew was made has been stopped.
  void share(function_ref<void(std::size_t)> job);

  /// Calls `job(worker, owner, item)` for the `count(owner)` items of each of `owners` workers.
  /// A worker does its own items, whose data it is likely to hold, and then helps with the others'.
  template <class Count, class Job>
  void deal(std::size_t hands, std::size_t owners, const Count& count, const Job& job) {
    if (hands == 1) {
      for (std::size_t owner = 0; owner < owners; ++owner) {
        for (const std::size_t item : range(0, count(owner))) job(0, owner, item);
      }
      return;
    }
    for (std::size_t owner = 0; owner < owners; ++owner) queues_[owner].stop = count(owner);
    share_queues(owners, job);
  }

  /// Calls `job(worker, item)` for the items below `items`, of which each worker owns a stretch.
  template <class Job>
  void deal(std::size_t hands, std::size_t items, const Job& job) {
    const auto first = [=](std::size_t owner) { return items * owner / hands; };
    deal(
        hands, hands, [&](std::size_t owner) { return first(owner + 1) - first(owner); },
        [&](std::size_t worker, std::size_t owner, std::size_t item) {
          job(worker, first(owner) + item);
        });
  }

  /// Calls `job(worker, range)` for blocks of `grain` that cover the indexes below `extent`.
  template <class Job>
  void sweep(std::size_t hands, std::size_t extent, std::size_t grain, const Job& job) {
    deal(hands, (extent + grain - 1) / grain, [&](std::size_t worker, std::size_t block) {
      job(worker, range(block * grain, std::min(extent, (block + 1) * grain)));
    });
  }

 private:
  struct alignas(worker_spacing) queue {
    std::atomic<std::size_t> next = 0;
    std::size_t stop = 0;
  };

  // Only between jobs may the leader unwind, because a job lives on its stack.
  void heed_stop() const {
    if (stop_.stop_requested()) throw cancelled("the traversal was cancelled");
  }

  void share_queues(std::size_t owners,
                    function_ref<void(std::size_t, std::size_t, std::size_t)> job);
  void serve(rank& self);
  void take_part(rank& self);

  std::vector<queue> queues_;
  std::stop_token stop_ = stop_scope::token();
  rank* leader_ = nullptr;
  function_ref<void(std::size_t)> job_;  ///< Empty dismisses the helpers.
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
  std::atomic<std::uint64_t> steps_ = 0;
};

}  // namespace lockstep::graph::traversing
