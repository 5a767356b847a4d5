// Each job tallies the arcs of a run of groups, and then claims just the room that their rows need.
// Timing decides where a row lies, but not what is in it. A group too large for one job is tallied
// in pieces, which are then merged.

#include "contraction.hpp"

#include <algorithm>
#include <atomic>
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
                     zeros<std::uint64_t>(shop.rt, groups.size()), shop.take_arcs()};
  }

  level<Weight> run() && {
    sort_members();
    plan_jobs();
    for_each_job([&](std::size_t j, bench<Weight>& own) { run_job(jobs_[j], own); });
    for_each_job([&](std::size_t j, bench<Weight>& own) { merge_pieces(j, own); });

    auto& owned = coarse_.owned;
    std::partial_sum(owned.arcs_before.begin(), owned.arcs_before.end(), owned.arcs_before.begin());
    coarse_.arcs_before = owned.arcs_before;
    coarse_.starts = owned.starts.data();
    coarse_.targets = owned.arcs.targets.data();
    coarse_.weights = owned.arcs.weights.data();
    return std::move(coarse_);
  }

 private:
  struct job {
    range members;
    vertex piece_of;  ///< The group if this is not all of it, or else `nobody`.
    std::vector<std::pair<vertex, Weight>> piece = {};
  };

  void sort_members() {
    fine_arcs_.resize(groups_.size());
    ends_.resize(groups_.size());
    for (vertex v = 0; v < fine_.size(); ++v) {
      const vertex group = groups_.group_of[v];
      if (group == nobody) continue;
      ++ends_[group];
      fine_arcs_[group] += fine_.degree(v);
      coarse_.strengths[group] += fine_.strengths[v];
    }
    std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), vertex{0});
    members_ = zeros<vertex>(shop_.rt, groups_.members);
    for (vertex v = 0; v < fine_.size(); ++v) {
      if (groups_.group_of[v] != nobody) members_[ends_[groups_.group_of[v]]++] = v;
    }
  }

  void plan_jobs() {
    // Enough jobs to balance many cores, and few enough that pieces are quick to merge.
    const std::uint64_t enough = std::max<std::uint64_t>(1U << 15U, fine_.arcs_before.back() / 256);
    std::size_t first = 0;
    std::uint64_t load = 0;
    const auto cut = [&](std::size_t stop, vertex piece_of) {
      if (first != stop) jobs_.push_back({range(first, stop), piece_of});
      first = stop;
      load = 0;
    };
    for (vertex group = 0; group < groups_.size(); ++group) {
      if (fine_arcs_[group] <= 2 * enough) {
        load += fine_arcs_[group];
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
        for (std::size_t j : jobs) work(j, own);
      });
    };
    shop_.rt.for_each(jobs_.size(), run_jobs, {.grain = 1});
  }

  void run_job(job& task, bench<Weight>& own) {
    const vertex* const group_of = groups_.group_of.data();
    const std::span<const vertex> members(&members_[task.members.start()], task.members.size());
    std::size_t done = task.members.start();
    bool starts_row = true;
    fine_.visit_rows(members, [&](vertex v) {
      if (starts_row) own.links.expect(fine_arcs_[group_of[v]], groups_.size());
      own.links.add_row(fine_, v, [=](vertex u) { return group_of[u]; });
      starts_row = ++done == ends_[group_of[v]] && task.piece_of == nobody;
      if (starts_row) draft_row(group_of[v], own);
    });
    if (task.piece_of == nobody) {
      place_rows(range(group_of[members.front()], group_of[members.back()] + 1), own);
    } else {
      own.links.drain([&](vertex other, Weight link) { task.piece.emplace_back(other, link); });
    }
  }

  /// The first piece of a group gathers them all.
  void merge_pieces(std::size_t first, bench<Weight>& own) {
    const vertex group = jobs_[first].piece_of;
    if (group == nobody || (first > 0 && jobs_[first - 1].piece_of == group)) return;
    own.links.expect(fine_arcs_[group], groups_.size());
    for (std::size_t j = first; j < jobs_.size() && jobs_[j].piece_of == group; ++j) {
      for (const auto& [other, link] : jobs_[j].piece) own.links.add(other, link);
    }
    draft_row(group, own);
    place_rows(range(group, group + 1), own);
  }

  /// Empties the tally into a row on the bench, and notes its degree.
  void draft_row(vertex group, bench<Weight>& own) {
    const std::size_t before = own.targets.size();
    own.links.drain([&](vertex other, Weight link) {
      if (other == group) return;
      own.targets.push_back(other);
      own.weights.push_back(link);
    });
    coarse_.owned.arcs_before[group + 1] = own.targets.size() - before;
  }

  /// Moves these groups' rows from the bench into the level.
  void place_rows(range groups, bench<Weight>& own) {
    auto& owned = coarse_.owned;
    std::uint64_t start = arcs_placed_.fetch_add(own.targets.size());
    std::ranges::copy(own.targets, owned.arcs.targets.data() + start);
    std::ranges::copy(own.weights, owned.arcs.weights.data() + start);
    own.targets.clear();
    own.weights.clear();
    for (std::size_t group : groups) {
      owned.starts[group] = start;
      start += owned.arcs_before[group + 1];
    }
  }

  workshop<Weight>& shop_;
  const level<Weight>& fine_;
  const grouping& groups_;
  level<Weight> coarse_;
  numa_array<vertex> members_;            ///< Group by group.
  std::vector<vertex> ends_;              ///< Of each group in `members_`.
  std::vector<std::uint64_t> fine_arcs_;  ///< How many each group has.
  std::vector<job> jobs_;
  std::atomic<std::uint64_t> arcs_placed_ = 0;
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
