#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/numa_array.hpp>
#include <lockstep/runtime.hpp>

#include "../scratch_pool.hpp"
#include "few_votes.hpp"

namespace lockstep::graph::voting {

/// Who votes on the label of a vertex: its out-neighbours, and in a directed graph its
/// in-neighbours as well.
class electorate {
 public:
  explicit electorate(const csr_graph& graph)
      : out_(graph.out()), in_(graph.directed() ? &graph.in() : nullptr) {}

  std::array<std::span<const vertex>, 2> of(vertex v) const {
    return {out_.neighbours(v), in_ != nullptr ? in_->neighbours(v) : std::span<const vertex>()};
  }
  std::size_t count(vertex v) const { return count_before(v + 1) - count_before(v); }
  /// The votes on all vertices below `v`.
  std::uint64_t count_before(std::size_t v) const {
    return out_.offsets()[v] + (in_ != nullptr ? in_->offsets()[v] : 0);
  }

 private:
  const adjacency& out_;
  const adjacency* in_;
};

/// Finds the commonest label among a vertex's voters, and the smallest on a tie.
class election {
 public:
  election(runtime& rt, const csr_graph& graph);

  /// The winner at `v` while every vertex is still its own label.
  vertex first_winner(vertex v) const;

  /// Sets `next[v]` to the winner among `labels` at each vertex that is `due`, and to `labels[v]`
  /// at the others. If `due` is empty, all are.
  void hold(std::span<const vertex> labels, std::span<const std::uint8_t> due,
            std::span<vertex> next);

 private:
  struct scratch {
    std::vector<vertex> votes;
    std::vector<std::uint64_t> table;
  };

  void hold_in(range vertices, const vertex* labels, std::span<const std::uint8_t> due,
               vertex* next, scratch& own) const;
  vertex hub_winner(vertex hub, const vertex* labels);

  runtime& rt_;
  electorate voters_;
  few_votes_kernel few_ = choose_few_votes_kernel();
  std::size_t hub_votes_;  // a vertex with this many is counted by all workers together
  std::vector<vertex> hubs_;
  numa_array<std::uint32_t> hub_tallies_;  // by label; zero between hubs
  scratch_pool<scratch> pool_;
};

}  // namespace lockstep::graph::voting
