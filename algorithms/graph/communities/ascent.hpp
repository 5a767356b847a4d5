// One pass of Louvain or Leiden: a climb up the hierarchy, a level at a time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include <lockstep/state_stream.hpp>

#include "contraction.hpp"
#include "local_moving.hpp"
#include "refinement.hpp"

namespace lockstep::graph::multilevel {

enum class method : std::uint8_t { louvain, leiden };

inline numa_array<vertex> each_alone(runtime& rt, std::size_t vertices) {
  numa_array<vertex> labels = zeros<vertex>(rt, vertices);
  std::iota(labels.begin(), labels.end(), vertex{0});
  return labels;
}

template <class Weight>
class ascent {
 public:
  ascent(workshop<Weight>& shop, const level<Weight>& input, method kind)
      : shop_(shop), input_(input), kind_(kind), community_(each_alone(shop.rt, input.size())) {}

  /// The levels that lie below the current one.
  std::size_t height() const noexcept { return hierarchy_.size(); }

  struct outcome {
    bool moved_any;
    bool is_top;
  };

  /// Works on the current level, and goes up to the next unless it would be the same.
  outcome climb(std::uint64_t seed) {
    const level<Weight>& graph = current();
    const turns schedule(shop_.rt, graph.arcs_before, scramble(seed + height()));
    const bool moved_any = move_vertices(shop_, graph, schedule, community_);

    numa_array<vertex> parts;
    if (kind_ == method::leiden) parts = refine(shop_, graph, schedule, community_);
    grouping groups(shop_.rt, graph.arcs_before, kind_ == method::leiden ? parts : community_);
    if (!groups.joins_any()) return {moved_any, true};

    community_ = lift(groups);
    go_up(std::move(groups));
    return {moved_any, false};
  }

  /// Returns to the input, whose communities become the vertices of the top level.
  void descend() {
    community_ = each_alone(shop_.rt, current().size());
    shop_.recycle(std::exchange(coarse_, {}));
    for (; !hierarchy_.empty(); hierarchy_.pop_back()) lower(std::move(hierarchy_.back()));
  }

  /// After `descend`, each is its community's smallest vertex.
  numa_array<vertex> take_labels() { return std::move(community_); }

  /// The coarse graphs are left out, since contracting gives them again.
  void save(state_writer& out) const {
    out.put(std::uint64_t{height()});
    for (const grouping& groups : hierarchy_) out.put(groups.group_of);
    out.put(community_);
  }

  void load(state_reader& in) {
    hierarchy_.clear();
    for (auto levels = in.get<std::uint64_t>(); levels > 0; --levels) {
      const numa_array<vertex> group_of = labels_from(in);
      go_up({shop_.rt, current().arcs_before, group_of});
    }
    community_ = labels_from(in);
  }

 private:
  const level<Weight>& current() const noexcept { return hierarchy_.empty() ? input_ : coarse_; }

  void go_up(grouping groups) {
    shop_.recycle(std::exchange(coarse_, contract(shop_, current(), groups)));
    hierarchy_.push_back(std::move(groups));
  }

  /// Puts each group in its members' community, which is renamed after its first group.
  numa_array<vertex> lift(const grouping& groups) const {
    numa_array<vertex> lifted = zeros<vertex>(shop_.rt, groups.size());
    std::vector<vertex> names(community_.size(), nobody);
    for (vertex group = 0; group < groups.size(); ++group) {
      vertex& name = names[community_[groups.smallest[group]]];
      lifted[group] = name = std::min(name, group);
    }
    return lifted;
  }

  /// From each group's label to each member's. A label stays its community's smallest vertex.
  void lower(grouping groups) {
    shop_.rt.for_each(groups.group_of.size(), [&](range vertices) {
      for (std::size_t v : vertices) {
        vertex& entry = groups.group_of[v];
        entry = entry == nobody ? static_cast<vertex>(v) : groups.smallest[community_[entry]];
      }
    });
    community_ = std::move(groups.group_of);
  }

  numa_array<vertex> labels_from(state_reader& in) const {
    numa_array<vertex> labels = zeros<vertex>(shop_.rt, current().size());
    in.get(labels);
    for (std::size_t v = 0; v < labels.size(); ++v) {
      const bool is_left_out = labels[v] == nobody && current().degree(v) == 0;
      if (is_left_out) labels[v] = static_cast<vertex>(v);
      if (labels[v] >= labels.size()) in.refuse("has a label that is not a vertex");
    }
    return labels;
  }

  workshop<Weight>& shop_;
  const level<Weight>& input_;
  method kind_;
  std::vector<grouping> hierarchy_;
  level<Weight> coarse_;
  numa_array<vertex> community_;  ///< Of the current level's vertices.
};

}  // namespace lockstep::graph::multilevel
