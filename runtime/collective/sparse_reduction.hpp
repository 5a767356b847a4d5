// The sum of sparse vectors. Each worker merges one span of the indexes over all the ranks, in the
// fixed order, and then each crew collects the spans. An absent value is a zero, and adding zero
// changes no bits, so the result is the same whether or when it turns dense.
#pragma once

#include <cstddef>

#include <lockstep/sparse_vector.hpp>

#include "collective/sparse_pairs.hpp"
#include "collective/venue.hpp"

namespace lockstep::detail {

template <class Real>
class sparse_reduction {
 public:
  /// Each rank's desk has its vector as the output. Returns false if the run fails.
  static bool run(delegate& self) { return sparse_reduction(self).add_up(); }

  /// The steps, for ranks in several processes.
  using pairs = sparse_pairs<Real>;
  static pairs pairs_in(sparse_vector<Real>& vector) noexcept { return vector.pairs(); }
  static bool is_wide(const sparse_vector<Real>& vector) noexcept { return vector.is_wide(); }
  static bool is_merging_cheaper(std::size_t total_pairs, std::size_t ranks,
                                 std::size_t size) noexcept;
  /// Returns the sum, at the front of `room`, which must be as long as both together.
  static pairs merge_two(pairs left, pairs right, pairs room) noexcept;
  /// Replaces the contents with `parts` runs of ascending pairs.
  static void fill(sparse_vector<Real>& vector, std::size_t parts,
                   function_ref<pairs(std::size_t)> part);
  /// Turns it dense, and makes its values the input and the output.
  static void lay_out(sparse_vector<Real>& vector, buffers& own);

 private:
  explicit sparse_reduction(delegate& self) noexcept
      : self_(self),
        size_(vector_of(self.ranks().start()).size()),
        is_wide_(vector_of(self.ranks().start()).is_wide()) {}

  sparse_vector<Real>& vector_of(std::size_t rank) const noexcept {
    return *reinterpret_cast<sparse_vector<Real>*>(self_.place.desks[rank].own.out);
  }
  bool add_up();
  bool is_merging_cheaper() const noexcept;
  range own_indexes() const noexcept;
  pairs pairs_of(std::size_t rank) const noexcept { return vector_of(rank).pairs(); }
  pairs room_in(const byte_buffer& scratch) const noexcept { return pairs::in(scratch, is_wide_); }
  pairs merge(range node, range indexes, pairs out, pairs spare) const noexcept;
  void merge_own_span();
  pairs span_of(std::size_t crew) const noexcept;
  void collect_spans() const;
  bool add_densely();

  delegate& self_;
  std::size_t size_;
  bool is_wide_;
};

extern template class sparse_reduction<float>;
extern template class sparse_reduction<double>;

}  // namespace lockstep::detail
