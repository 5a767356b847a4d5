// Divides the arcs of some vertices into batches of about equal work, however skewed the degrees.
// Reading all the offsets first also lets a kernel prefetch the lists themselves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/graph/detail/arc_run.hpp>

#include "crew.hpp"
#include "set_forms.hpp"

namespace lockstep::graph::traversing {

using detail::arc_run;

class arc_plan {
 public:
  /// Small enough to balance a frontier that is only just shared, and large enough that little of
  /// a batch is over before its prefetches arrive.
  static constexpr std::size_t batch_cost = 4096;
  static constexpr std::size_t most_batch_arcs = batch_cost + arc_run::longest;

  explicit arc_plan(crew& workers) : crew_(workers), shares_(workers.size()) {}

  /// Plans for the lists of a sparse set.
  void make(const adjacency& lists, const vertex_set& set, set_forms& forms);

  /// Or piece by piece: `clear`, then `add` by the first `hands` workers, then `close`.
  void clear() noexcept;
  void add(std::size_t worker, vertex owner, range arcs);
  void close(std::size_t hands);

  std::uint64_t arcs() const noexcept { return arcs_; }
  std::uint64_t cost() const noexcept { return cost_; }
  std::size_t hands() const noexcept { return crew_.hands_for(cost_); }

  /// Calls `job(worker, runs)` for each batch, on `hands()` workers.
  template <class Job>
  void deal(const Job& job) const {
    crew_.deal(
        hands(), owners_, [&](std::size_t owner) { return shares_[owner].batch_ends.size(); },
        [&](std::size_t worker, std::size_t owner, std::size_t batch) {
          const share& from = shares_[owner];
          const std::size_t start = batch == 0 ? 0 : from.batch_ends[batch - 1];
          job(worker, std::span(from.runs.data() + start, from.batch_ends[batch] - start));
        });
  }

 private:
  struct alignas(worker_spacing) share {
    std::vector<arc_run> runs;
    std::vector<std::size_t> batch_ends;
    std::uint64_t closed_cost = 0;
    std::uint64_t open_cost = 0;  ///< Of the runs after the last batch.

    void add(vertex owner, range arcs);
    void end_batch();
  };

  crew& crew_;
  std::vector<share> shares_;
  std::size_t owners_ = 0;  ///< The shares after these are empty.
  std::uint64_t arcs_ = 0;
  std::uint64_t cost_ = 0;
  bool is_closed_ = true;
};

}  // namespace lockstep::graph::traversing
