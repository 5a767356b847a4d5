#pragma once

#include <cstddef>
#include <iterator>

#include <lockstep/graph/csr_graph.hpp>
#include <lockstep/range.hpp>

namespace lockstep::graph {

/// An edge as seen from one of its ends.
struct weighted_arc {
  vertex neighbour;
  double weight;  ///< 1 if the graph has no weights.
};

/// One vertex's arcs, by ascending neighbour. It is valid as long as the graph.
class arc_range {
 public:
  class iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using iterator_concept = std::forward_iterator_tag;
    using value_type = weighted_arc;
    using difference_type = std::ptrdiff_t;

    iterator() = default;
    iterator(const adjacency* lists, std::size_t index) noexcept : lists_(lists), index_(index) {}

    weighted_arc operator*() const noexcept {
      return {lists_->targets()[index_], lists_->weights()[index_]};
    }
    iterator& operator++() noexcept {
      ++index_;
      return *this;
    }
    iterator operator++(int) noexcept { return {lists_, index_++}; }
    friend bool operator==(iterator, iterator) = default;

   private:
    const adjacency* lists_ = nullptr;
    std::size_t index_ = 0;
  };

  arc_range(const adjacency& lists, vertex v) noexcept : lists_(&lists), arcs_(lists.arcs(v)) {}

  std::size_t size() const noexcept { return arcs_.size(); }
  bool empty() const noexcept { return arcs_.empty(); }
  /// Requires `i < size()`.
  weighted_arc operator[](std::size_t i) const noexcept {
    return *iterator(lists_, arcs_.start() + i);
  }

  iterator begin() const noexcept { return {lists_, arcs_.start()}; }
  iterator end() const noexcept { return {lists_, arcs_.stop()}; }

 private:
  const adjacency* lists_;
  range arcs_;
};

}  // namespace lockstep::graph
