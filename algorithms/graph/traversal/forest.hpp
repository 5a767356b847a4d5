// Disjoint sets that many workers join at once. A parent is never greater than its child, so there
// are no cycles, and a root is the smallest vertex of its tree whatever the order of the joins.
//
// Parents are read and written with relaxed order. An old value is still in the same component, and
// the barrier that ends the superstep publishes them all.
#pragma once

#include <atomic>
#include <utility>

#include <lockstep/graph/vertex.hpp>

namespace lockstep::graph::traversing {

class forest {
 public:
  explicit forest(vertex* parents) noexcept : parents_(parents) {}

  vertex root(vertex v) const noexcept {
    for (vertex above = parent(v);;) {
      const vertex higher = parent(above);
      if (higher == above) return above;
      // Splits the path. A plain store could undo another worker's `flatten`.
      replace_parent(v, above, higher);
      v = std::exchange(above, higher);
    }
  }

  /// Hangs `v` straight from its root, which it returns. Only one worker may do so for each `v`.
  vertex flatten(vertex v) const noexcept {
    const vertex above = parent(v);
    const vertex top = root(above);
    if (top != above) std::atomic_ref(parents_[v]).store(top, std::memory_order_relaxed);
    return top;
  }

  /// Joins two trees, and returns what was then the root of both.
  vertex join(vertex a, vertex b) const noexcept {
    for (;;) {
      a = root(a);
      b = root(b);
      if (a > b) std::swap(a, b);
      if (a == b || replace_parent(b, b, a)) return a;
    }
  }

  /// Joins the tree of `v` to the one whose root was `top`, and returns the lesser root. With no
  /// exchange it may undo another worker's join, which splits a tree but never makes a wrong one.
  vertex try_join(vertex top, vertex v) const noexcept {
    vertex other = root(v);
    if (other == top) return top;
    if (other < top) std::swap(other, top);
    std::atomic_ref(parents_[other]).store(top, std::memory_order_relaxed);
    return top;
  }

 private:
  vertex parent(vertex v) const noexcept {
    return std::atomic_ref(parents_[v]).load(std::memory_order_relaxed);
  }
  bool replace_parent(vertex v, vertex from, vertex to) const noexcept {
    return std::atomic_ref(parents_[v])
        .compare_exchange_strong(from, to, std::memory_order_relaxed);
  }

  vertex* parents_;
};

}  // namespace lockstep::graph::traversing
