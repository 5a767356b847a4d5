#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "level.hpp"

namespace lockstep::graph::multilevel {

/// One worker's sums of arc weights by the label at the arcs' far ends: the inner loop of every
/// phase. It has a slot for each label, so that adding takes no branch.
template <class Weight>
class tally {
 public:
  /// Makes room for the labels below `labels`.
  void reserve(runtime& rt, std::size_t labels) {
    if (sums_.size() < labels) sums_ = zeros<Weight>(rt, labels);
  }

  /// Adds each arc of `v`, but for self-loops, under `label_of(its target)`.
  template <class Label>
  void add_row(const level<Weight>& graph, vertex v, Label label_of) {
    const range row = graph.arcs(v);
    const vertex* const targets = graph.targets + row.start();
    vertex* const labels = make_room(row.size());
    // Looking all the labels up first lets the cache misses overlap.
    for (std::size_t i = 0; i < row.size(); ++i) labels[i] = label_of(targets[i]);
    if (graph.weights == nullptr) {
      add(row.size(), [=](std::size_t i) { return Weight{targets[i] != v}; });
    } else {
      const Weight* const weights = graph.weights + row.start();
      add(row.size(), [=](std::size_t i) { return targets[i] != v ? weights[i] : 0; });
    }
  }

  /// Adds `count` weights under as many labels.
  void add_sums(const vertex* labels, const Weight* weights, std::size_t count) {
    std::copy_n(labels, count, make_room(count));
    add(count, [=](std::size_t i) { return weights[i]; });
  }

  /// Returns a label's sum and leaves zero in its place.
  Weight take(vertex label) { return std::exchange(sums_[label], 0); }

  /// Calls `visit(label, sum)` in order of first appearance, and empties the tally. The sum is zero
  /// only if it was taken.
  template <class Visit>
  void drain(Visit visit) {
    Weight* const sums = sums_.data();
    for (vertex label : std::span(seen_.data(), std::exchange(count_, 0))) {
      visit(label, std::exchange(sums[label], 0));
    }
  }

 private:
  vertex* make_room(std::size_t more) {
    if (seen_.size() < count_ + more) seen_.resize(2 * (count_ + more));
    return seen_.data() + count_;
  }

  /// Takes the labels that follow those seen so far, and keeps the new ones among them.
  template <class Weights>
  void add(std::size_t count, Weights weight_of) {
    Weight* const sums = sums_.data();
    const vertex* const labels = seen_.data() + count_;
    vertex* next = seen_.data() + count_;
    for (std::size_t i = 0; i < count; ++i) {
      const vertex label = labels[i];
      const Weight before = sums[label];
      const Weight weight = weight_of(i);
      sums[label] = before + weight;
      *next = label;
      next += (before == 0) & (weight != 0);
    }
    count_ = static_cast<std::size_t>(next - seen_.data());
  }

  numa_array<Weight> sums_;
  std::vector<vertex> seen_;
  std::size_t count_ = 0;
};

}  // namespace lockstep::graph::multilevel
