#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>
#include <string>

#include <lockstep/detail/chunk_plan.hpp>
#include <lockstep/error.hpp>
#include <lockstep/sparse_vector.hpp>

#include "collective/sparse_pairs.hpp"

namespace lockstep {
namespace {

// By index, and stable.
template <class Entry>
void radix_sort(std::vector<Entry>& entries, std::size_t size) {
  constexpr unsigned digit_bits = 8;
  std::vector<Entry> sorted(entries.size());
  std::vector<std::size_t> next;
  for (unsigned shift = 0; shift < std::bit_width(size - 1); shift += digit_bits) {
    const auto digit = [shift](const Entry& each) {
      return (each.index >> shift) % (1 << digit_bits);
    };
    next.assign(1 << digit_bits, 0);
    for (const Entry& each : entries) ++next[digit(each)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
    for (const Entry& each : entries) sorted[next[digit(each)]++] = each;
    entries.swap(sorted);
  }
}

template <class Real>
void sort_pairs(detail::sparse_pairs<Real> pairs, std::size_t size) {
  struct entry {
    std::size_t index;
    Real value;
  };
  std::vector<entry> entries(pairs.size);
  for (const std::size_t at : range(0, pairs.size))
    entries[at] = {pairs.index(at), pairs.values[at]};
  radix_sort(entries, size);
  for (const std::size_t at : range(0, pairs.size))
    pairs.set(at, entries[at].index, entries[at].value);
}

// These two count rather than stop at the first, so that their loops are vectorised.
template <class Real>
bool ascend_strictly(detail::sparse_pairs<Real> pairs) noexcept {
  std::size_t faults = 0;
  for (std::size_t at = 1; at < pairs.size; ++at) faults += pairs.index(at - 1) >= pairs.index(at);
  return faults == 0;
}

template <class Real>
bool has_zeros(std::span<const Real> values) noexcept {
  return std::ranges::count(values, 0) > 0;
}

}  // namespace

template <detail::real Real>
sparse_vector<Real>::sparse_vector(std::size_t size) : size_(detail::checked_extent(size)) {}

template <detail::real Real>
void sparse_vector<Real>::check_lengths(std::size_t indexes, std::size_t values) {
  if (indexes == values) return;
  throw error("a sparse_vector was given " + std::to_string(indexes) + " indexes for " +
              std::to_string(values) + " values");
}

template <detail::real Real>
void sparse_vector<Real>::refuse(std::size_t index) const {
  throw error("a sparse_vector of size " + std::to_string(size_) + " has no index " +
              std::to_string(static_cast<std::ptrdiff_t>(index)));
}

template <detail::real Real>
detail::sparse_pairs<Real> sparse_vector<Real>::pairs() noexcept {
  return {values_.data(), lows_.data(), is_wide() ? highs_.data() : nullptr, values_.size()};
}

// If memory runs out, the columns are left equally long.
template <detail::real Real>
void sparse_vector<Real>::resize_pairs(std::size_t count) {
  if (is_wide()) highs_.reserve(count);
  lows_.reserve(count);
  values_.resize(count);
  lows_.resize(count);
  if (is_wide()) highs_.resize(count);
}

// Zeros are dropped, so that no sum is -0, which adding an absent +0 would change.
template <detail::real Real>
void sparse_vector<Real>::take_values(std::span<const Real> values) {
  dense_.clear();
  std::ranges::copy(values, values_.begin());
  const detail::sparse_pairs<Real> own = pairs();
  if (ascend_strictly(own) && !has_zeros(values)) return;
  const auto index_at = [own](std::size_t at) { return own.index(at); };
  if (!std::ranges::is_sorted(std::views::iota(std::size_t{0}, own.size), {}, index_at)) {
    sort_pairs(own, size_);
  }
  std::size_t kept = 0;
  for (const std::size_t at : range(0, own.size)) {
    if (own.values[at] == 0) continue;
    if (kept > 0 && own.index(kept - 1) == own.index(at)) {
      own.values[kept - 1] += own.values[at];
    } else {
      own.set(kept++, own.index(at), own.values[at]);
    }
  }
  resize_pairs(kept);
}

template <detail::real Real>
void sparse_vector<Real>::turn_dense() {
  dense_.assign(size_, 0);
  pairs().spread_over(dense_.data());
  resize_pairs(0);
}

template <detail::real Real>
Real sparse_vector<Real>::operator[](std::size_t index) const {
  if (index >= size_) refuse(index);
  if (is_dense()) return dense_[index];
  const auto own = const_cast<sparse_vector&>(*this).pairs();  // only to read
  const std::size_t place = own.count_below(index);
  return place < own.size && own.index(place) == index ? own.values[place] : 0;
}

template class sparse_vector<float>;
template class sparse_vector<double>;

}  // namespace lockstep
