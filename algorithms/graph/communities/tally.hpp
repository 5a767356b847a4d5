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
  /// Prepares an empty tally for at most this many different labels, all below `bound`.
  void expect(std::uint64_t labels, std::uint64_t bound) {
    // A sparser table has fewer collisions, each a mispredicted branch, but takes more cache.
    const auto size = std::max<std::uint64_t>(std::min(4 * labels, bound), 1024);
    shift_ = static_cast<unsigned>(std::countl_zero(static_cast<std::uint32_t>(size - 1)));
    // If every label can have a slot, it is its own hash and none collide.
    constexpr std::uint32_t golden_ratio = 0x9E37'79B9;
    multiplier_ = std::bit_ceil(size) >= bound ? 1U << shift_ : golden_ratio;
    if (slots_.size() >= size) return;
    slots_.resize(std::bit_ceil(size));
    used_.resize(slots_.size() + 1);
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
  Weight take(vertex label) { return std::exchange(slots_[open().find(label)].sum, 0); }

  /// Empties the tally, calling `visit(label, sum)` in order of first appearance. A label that was
  /// taken has the sum zero.
  template <class Visit>
  void drain(Visit visit) {
    slot* const slots = slots_.data();
    for (std::uint32_t at : std::span(used_.data(), std::exchange(count_, 0))) {
      visit(slots[at].label, std::exchange(slots[at].sum, 0));
    }
  }

 private:
  struct slot {
    vertex label;
    Weight sum;
  };

  /// The state in a loop's own registers, where stores to the slots cannot alias it.
  struct table {
    slot* slots;
    std::uint32_t* next_used;
    std::uint32_t multiplier;
    unsigned shift;

    std::uint32_t find(vertex label) const {
      std::uint32_t at = label * multiplier >> shift;
      while (std::min<Weight>(slots[at].sum, slots[at].label ^ label) != 0) [[unlikely]] {
        at = (at + 1) & (~0U >> shift);
      }
      return at;
    }

    void add(vertex label, Weight weight) {
      const std::uint32_t at = find(label);
      const Weight before = slots[at].sum;
      slots[at] = {label, before + weight};
      *next_used = at;
      next_used += before == 0;
    }
  };

  table open() { return {slots_.data(), used_.data() + count_, multiplier_, shift_}; }
  void close(const table& slots) {
    count_ = static_cast<std::size_t>(slots.next_used - used_.data());
  }

  std::vector<slot> slots_;
  std::vector<std::uint32_t> used_;  ///< The first `count_` are the slots in use.
  std::size_t count_ = 0;
  std::uint32_t multiplier_ = 0;
  unsigned shift_ = 0;  ///< Leaves as many bits of a hash as the table has.
};

}  // namespace lockstep::graph::multilevel
