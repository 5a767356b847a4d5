#pragma once

#include <concepts>
#include <cstddef>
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
struct sparse_entry {
  std::size_t index;
  Real value;
};
}  // namespace detail

/// A vector of `float` or `double` that is mostly zeros, for `all_reduce`. It holds index and value
/// pairs until a reduction finds it cheaper to hold every value. Memory is reused either way.
/// Threads may share it as they may a `std::vector`.
template <detail::real Real>
class sparse_vector {
 public:
  /// What one pair takes, in memory and in a reduction.
  static constexpr std::size_t pair_bytes = sizeof(detail::sparse_entry<Real>);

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
    entries_.resize(values.size());
    for (std::size_t i = 0; const auto index : indexes) {
      entries_[i] = {static_cast<std::size_t>(index), values[i]};
      ++i;
    }
    tidy();
  }

  std::size_t size() const noexcept { return size_; }
  bool is_dense() const noexcept { return !values_.empty(); }

  /// A binary search unless it is dense. Throws `error` if the index is not below `size()`.
  Real operator[](std::size_t index) const;

  /// Calls `visit(index, value)` for each value that is not zero, in ascending order of index.
  template <class Visit>
  void for_each(Visit visit) const {
    if (is_dense()) {
      for (std::size_t index = 0; index < size_; ++index) {
        if (values_[index] != 0) visit(index, values_[index]);
      }
    } else {
      for (const auto& [index, value] : entries_) {
        if (value != 0) visit(index, value);
      }
    }
  }

 private:
  friend detail::sparse_reduction<Real>;

  static void check_lengths(std::size_t indexes, std::size_t values);
  [[noreturn]] void refuse(std::size_t index) const;
  void tidy();
  void turn_dense();

  std::size_t size_;
  std::vector<detail::sparse_entry<Real>> entries_;  // ascending, and never -0
  std::vector<Real> values_;                         // empty unless it is dense
};

extern template class sparse_vector<float>;
extern template class sparse_vector<double>;

}  // namespace lockstep
