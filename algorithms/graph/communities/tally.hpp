#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "level.hpp"

namespace lockstep::graph::multilevel {

/// One worker's sums of arc weights by the label at the arcs' far ends: the inner loop of every
/// phase. It is a hash table sized for the arcs at hand, so it stays in the nearest cache. A slot
/// is free while its sum is zero, so adding need not branch on whether a label is new.
template <class Weight>
class tally {
 public:
  /// Prepares an empty tally for at most this many different labels.
  void expect(std::uint64_t labels) {
    // A sparser table has fewer collisions, each a mispredicted branch, but takes more cache.
    const auto size = std::clamp<std::uint64_t>(4 * labels, 1024, std::uint64_t{1} << 32U);
    shift_ = static_cast<unsigned>(std::countl_zero(static_cast<std::uint32_t>(size - 1)));
    if (sums_.size() >= size) return;
    sums_.resize(std::bit_ceil(size));
    labels_.resize(sums_.size());
    used_.resize(sums_.size());
  }

  /// Adds each arc of `v`, but for self-loops, under `label_of(its target)`.
  template <class Label>
  void add_row(const level<Weight>& graph, vertex v, Label label_of) {
    table slots = open();
    const range row = graph.arcs(v);
    std::array<vertex, 64> labels;
    for (std::size_t first = row.start(); first < row.stop(); first += labels.size()) {
      const std::size_t count = std::min(labels.size(), row.stop() - first);
      const vertex* const targets = graph.targets + first;
      // Looking the labels up first lets their cache misses overlap.
      for (std::size_t i = 0; i < count; ++i) labels[i] = label_of(targets[i]);
      if (graph.weights == nullptr) {
        for (std::size_t i = 0; i < count; ++i) {
          if (targets[i] != v) slots.add(labels[i], 1);
        }
      } else {
        const Weight* const weights = graph.weights + first;
        for (std::size_t i = 0; i < count; ++i) {
          if (targets[i] != v && weights[i] != 0) slots.add(labels[i], weights[i]);
        }
      }
    }
    close(slots);
  }

  void add(vertex label, Weight weight) {
    if (weight == 0) return;
    table slots = open();
    slots.add(label, weight);
    close(slots);
  }

  /// Removes a label and returns its sum. Only `drain` may follow.
  Weight take(vertex label) { return std::exchange(sums_[open().find(label)], 0); }

  /// Empties the tally, calling `visit(label, sum)` in order of first appearance. A label that was
  /// taken has the sum zero.
  template <class Visit>
  void drain(Visit visit) {
    const table slots = open();
    for (std::uint32_t at : std::span(used_.data(), std::exchange(count_, 0))) {
      visit(slots.labels[at], std::exchange(slots.sums[at], 0));
    }
  }

 private:
  /// The state in a loop's own registers, where stores to the slots cannot alias it.
  struct table {
    vertex* labels;
    Weight* sums;
    std::uint32_t* next_used;
    unsigned shift;

    std::uint32_t find(vertex label) const {
      constexpr std::uint32_t golden_ratio = 0x9E37'79B9;
      std::uint32_t at = label * golden_ratio >> shift;
      while (std::min<Weight>(sums[at], labels[at] ^ label) != 0) [[unlikely]] {
        at = (at + 1) & (~0U >> shift);
      }
      return at;
    }

    void add(vertex label, Weight weight) {
      const std::uint32_t at = find(label);
      const Weight before = sums[at];
      sums[at] = before + weight;
      labels[at] = label;
      *next_used = at;
      next_used += before == 0;
    }
  };

  table open() { return {labels_.data(), sums_.data(), used_.data() + count_, shift_}; }
  void close(const table& slots) {
    count_ = static_cast<std::size_t>(slots.next_used - used_.data());
  }

  std::vector<vertex> labels_;
  std::vector<Weight> sums_;
  std::vector<std::uint32_t> used_;  ///< The first `count_` are the slots in use.
  std::size_t count_ = 0;
  unsigned shift_ = 0;  ///< Leaves as many bits of a hash as the table has.
};

}  // namespace lockstep::graph::multilevel
