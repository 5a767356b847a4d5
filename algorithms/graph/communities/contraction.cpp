// Each job tallies the arcs of a run of groups, and writes their rows where those arcs would lie if
// none merged. So jobs need not wait for one another's sizes, nothing is copied, and the pages in
// the gaps are never touched. A group too large for one job is tallied in pieces, then merged.

#include "contraction.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace lockstep::graph::multilevel {
namespace {

template <class Weight>
class contraction {
 public:
  contraction(workshop<Weight>& shop, const level<Weight>& fine, const grouping& groups)
      : shop_(shop), fine_(fine), groups_(groups) {
    coarse_.total = fine.total;
    coarse_.strengths = zeros<Weight>(shop.rt, groups.size());
    coarse_.owned = {zeros<std::uint64_t>(shop.rt, groups.size() + 1),
                     zeros<std::uint64_t>(shop.rt, groups.size()),
                     zeros<vertex>(shop.rt, fine.arcs_before.back()),
                     zeros<Weight>(shop.rt, fine.arcs_before.back())};
  }

  level<Weight> run() && {
    plan_jobs(sort_members());
    for_each_job([&](std::size_t j, tally<Weight>& links) { write_rows(jobs_[j], links); });
    for_each_job([&](std::size_t j, tally<Weight>& links) { merge_pieces(j, links); });

    auto& owned = coarse_.owned;
    std::partial_sum(owned.arcs_before.begin(), owned.arcs_before.end(), owned.arcs_before.begin());
    coarse_.arcs_before = owned.arcs_before;
    coarse_.starts = owned.starts.data();
    coarse_.targets = owned.targets.data();
    coarse_.weights = owned.weights.data();
    return std::move(coarse_);
  }

 private:
  struct job {
    range members;
    std::uint64_t start = 0;    ///< Where it writes.
    vertex piece_of = nobody;   ///< The group, if this is not all of it.
    std::uint64_t written = 0;  ///< Arcs, if it is a piece.
  };

  /// Returns how many arcs each group's members have.
  std::vector<std::uint64_t> sort_members() {
    std::vector<std::uint64_t> arcs(groups_.size());
    ends_.resize(groups_.size());
    for (vertex v = 0; v < fine_.size(); ++v) {
      const vertex group = groups_.group_of[v];
      if (group == nobody) continue;
      ++ends_[group];
      arcs[group] += fine_.degree(v);
      coarse_.strengths[group] += fine_.strengths[v];
    }
    std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), vertex{0});
    members_ = zeros<vertex>(shop_.rt, groups_.members);
    for (vertex v = 0; v < fine_.size(); ++v) {
      if (groups_.group_of[v] != nobody) members_[ends_[groups_.group_of[v]]++] = v;
    }
    return arcs;
  }

  void plan_jobs(const std::vector<std::uint64_t>& arcs) {
    // Enough jobs to balance many cores, and few enough that pieces are quick to merge.
    const std::uint64_t enough = std::max<std::uint64_t>(1U << 15U, fine_.arcs_before.back() / 256);
    std::size_t first = 0;
    std::uint64_t start = 0;
    std::uint64_t load = 0;
    const auto cut = [&](std::size_t stop, vertex piece_of) {
      if (first != stop) jobs_.push_back({range(first, stop), start, piece_of});
      first = stop;
      start += std::exchange(load, 0);
    };
    for (vertex group = 0; group < groups_.size(); ++group) {
      if (arcs[group] <= 2 * enough) {
        load += arcs[group];
        if (load >= enough) cut(ends_[group], nobody);
        continue;
      }
      cut(group == 0 ? 0 : ends_[group - 1], nobody);
      for (std::size_t i : range(first, ends_[group])) {
        load += fine_.degree(members_[i]);
        if (load >= enough || i + 1 == ends_[group]) cut(i + 1, group);
      }
    }
    cut(members_.size(), nobody);
  }

  template <class Work>
  void for_each_job(Work work) {
    const auto run_jobs = [&](range jobs) {
      shop_.with_bench([&](bench<Weight>& own) {
        for (std::size_t j : jobs) work(j, own.links);
      });
    };
    shop_.rt.for_each(jobs_.size(), run_jobs, {.grain = 1});
  }

  void write_rows(job& task, tally<Weight>& links) {
    const vertex* const group_of = groups_.group_of.data();
    std::size_t done = task.members.start();
    std::uint64_t next = task.start;
    fine_.visit_rows({&members_[done], task.members.size()}, [&](vertex v) {
      links.add_row(fine_, v, [=](vertex u) { return group_of[u]; });
      if (++done == ends_[group_of[v]] && task.piece_of == nobody) {
        next += finish_row(group_of[v], next, links);
      }
    });
    if (task.piece_of != nobody) task.written = write_arcs(task.piece_of, next, links);
  }

  /// The first piece of a group gathers them all.
  void merge_pieces(std::size_t first, tally<Weight>& links) {
    const vertex group = jobs_[first].piece_of;
    if (group == nobody || (first > 0 && jobs_[first - 1].piece_of == group)) return;
    for (std::size_t j = first; j < jobs_.size() && jobs_[j].piece_of == group; ++j) {
      links.add_sums(&coarse_.owned.targets[jobs_[j].start], &coarse_.owned.weights[jobs_[j].start],
                     jobs_[j].written);
    }
    finish_row(group, jobs_[first].start, links);
  }

  std::uint64_t finish_row(vertex group, std::uint64_t start, tally<Weight>& links) {
    coarse_.owned.starts[group] = start;
    return coarse_.owned.arcs_before[group + 1] = write_arcs(group, start, links);
  }

  /// Empties the tally into the arcs from `start` on, and returns how many it made.
  std::uint64_t write_arcs(vertex group, std::uint64_t start, tally<Weight>& links) {
    vertex* const targets = coarse_.owned.targets.data() + start;
    Weight* const weights = coarse_.owned.weights.data() + start;
    std::uint64_t count = 0;
    links.drain([&](vertex other, Weight link) {
      targets[count] = other;
      weights[count] = link;
      count += other != group;
    });
    return count;
  }

  workshop<Weight>& shop_;
  const level<Weight>& fine_;
  const grouping& groups_;
  level<Weight> coarse_;
  numa_array<vertex> members_;  ///< Group by group.
  std::vector<vertex> ends_;    ///< Of each group in `members_`.
  std::vector<job> jobs_;
};

}  // namespace

grouping::grouping(runtime& rt, std::span<const std::uint64_t> arcs_before,
                   std::span<const vertex> labels)
    : group_of(zeros<vertex>(rt, labels.size())) {
  numa_array<vertex> number = zeros<vertex>(rt, labels.size());  // from 1
  for (vertex v = 0; v < labels.size(); ++v) {
    group_of[v] = nobody;
    if (arcs_before[v] == arcs_before[v + 1]) continue;
    if (number[labels[v]] == 0) {
      smallest.push_back(v);
      number[labels[v]] = static_cast<vertex>(size());
    }
    group_of[v] = number[labels[v]] - 1;
    ++members;
  }
}

template <class Weight>
level<Weight> contract(workshop<Weight>& shop, const level<Weight>& fine, const grouping& groups) {
  return contraction<Weight>(shop, fine, groups).run();
}

template level<std::uint32_t> contract(workshop<std::uint32_t>&, const level<std::uint32_t>&,
                                       const grouping&);
template level<std::uint64_t> contract(workshop<std::uint64_t>&, const level<std::uint64_t>&,
                                       const grouping&);

}  // namespace lockstep::graph::multilevel
