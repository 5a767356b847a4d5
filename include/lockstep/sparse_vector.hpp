#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/detail/range_concepts.hpp>

namespace lockstep {
namespace detail {
template <class T>
concept real = std::same_as<T, float> || std::same_as<T, double>;

template <class Real>
class sparse_reduction;

template <class Real>
struct sparse_pairs;
}  // namespace detail

/// A vector of `float` or `double` that is mostly zeros, for `all_reduce`. It holds index and value
/// pairs until a reduction finds it cheaper to hold every value. Memory is reused either way.
/// Threads may share it as they may a `std::vector`.
template <detail::real Real>
class sparse_vector {
 public:
  /// All zeros. Throws `error` if `size` was negative.
  explicit sparse_vector(std::size_t size);

  /// Replaces the contents. The values of a repeated index are added, in the order given. Ascending
  /// indexes save a sort. Throws `error`, and changes nothing, if an index is not below `size()` or
  /// the two lists differ in length.
  template <std::ranges::sized_range Indexes>
    requires std::integral<std::ranges::range_value_t<Indexes>>
  void assign(const Indexes& indexes, std::span<const Real> values) {
    check_lengths(std::ranges::size(indexes), values.size());
    for (const auto index : indexes) {
      if (static_cast<std::size_t>(index) >= size_) refuse(static_cast<std::size_t>(index));
    }
    resize_pairs(values.size());
    for (std::uint32_t* low = lows_.data(); const auto index : indexes) {
      *low++ = static_cast<std::uint32_t>(index);
    }
    if (is_wide()) {
      for (std::uint32_t* high = highs_.data(); const auto index : indexes) {
        *high++ = static_cast<std::uint32_t>(static_cast<std::size_t>(index) >> 32);
      }
    }
    take_values(values);
  }

  std::size_t size() const noexcept { return size_; }
  bool is_dense() const noexcept { return !dense_.empty(); }

  /// What one pair takes, in memory and in a reduction. It is more above a size of 2^32.
  std::size_t pair_bytes() const noexcept { return sizeof(Real) + (is_wide() ? 8 : 4); }

  /// A binary search unless it is dense. Throws `error` if the index is not below `size()`.
  Real operator[](std::size_t index) const;

  /// Calls `visit(index, value)` for each value that is not zero, in ascending order of index.
  template <class Visit>
  void for_each(Visit visit) const {
    if (is_dense()) {
      for (std::size_t index = 0; index < size_; ++index) {
        if (dense_[index] != 0) visit(index, dense_[index]);
      }
    } else {
      for (std::size_t place = 0; place < values_.size(); ++place) {
        const std::size_t high = is_wide() ? highs_[place] : 0;
        if (values_[place] != 0) visit(high << 32 | lows_[place], values_[place]);
      }
    }
  }

 private:
  friend detail::sparse_reduction<Real>;

  static void check_lengths(std::size_t indexes, std::size_t values);
  [[noreturn]] void refuse(std::size_t index) const;
  bool is_wide() const noexcept { return size_ > std::size_t{1} << 32; }
  detail::sparse_pairs<Real> pairs() noexcept;
  void resize_pairs(std::size_t count);
  void take_values(std::span<const Real> values);
  void turn_dense();

  std::size_t size_;
  // The pairs ascend. They lie in columns, because a sum's time goes into moving and merging them.
  std::vector<Real> values_;          // never -0
  std::vector<std::uint32_t> lows_;   // each index's low half
  std::vector<std::uint32_t> highs_;  // empty unless it is wide
  std::vector<Real> dense_;           // empty unless it is dense
};

extern template class sparse_vector<float>;
extern template class sparse_vector<double>;

}  // namespace lockstep
