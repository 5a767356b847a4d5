#include <algorithm>
#include <bit>
#include <numeric>
#include <string>

#include <lockstep/detail/chunk_plan.hpp>
#include <lockstep/error.hpp>
#include <lockstep/sparse_vector.hpp>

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

// Zeros are dropped, so that no sum is -0, which adding an absent +0 would change.
template <detail::real Real>
void sparse_vector<Real>::tidy() {
  using entry = detail::sparse_entry<Real>;
  values_.clear();
  if (!std::ranges::is_sorted(entries_, {}, &entry::index)) radix_sort(entries_, size_);
  std::size_t kept = 0;
  for (const entry each : entries_) {
    if (each.value == 0) continue;
    if (kept > 0 && entries_[kept - 1].index == each.index) {
      entries_[kept - 1].value += each.value;
    } else {
      entries_[kept++] = each;
    }
  }
  entries_.resize(kept);
}

template <detail::real Real>
void sparse_vector<Real>::turn_dense() {
  values_.assign(size_, 0);
  for (const auto& [index, value] : entries_) values_[index] = value;
  entries_.clear();
}

template <detail::real Real>
Real sparse_vector<Real>::operator[](std::size_t index) const {
  if (index >= size_) refuse(index);
  if (is_dense()) return values_[index];
  const auto found =
      std::ranges::lower_bound(entries_, index, {}, &detail::sparse_entry<Real>::index);
  return found != entries_.end() && found->index == index ? found->value : 0;
}

template class sparse_vector<float>;
template class sparse_vector<double>;

}  // namespace lockstep
