#include "collective/sparse_reduction.hpp"

#include <algorithm>

#include "collective/algorithms.hpp"
#include "collective/fixed_order.hpp"

namespace lockstep::detail {
namespace {

// Merging one entry costs about as much as clearing, adding and delivering this many dense values.
constexpr std::size_t values_per_merged_entry = 16;

}  // namespace

// Which list has the next index is a coin toss, so the loop selects rather than branches.
template <class Real>
auto sparse_reduction<Real>::merge_two(entries left, entries right, entry* out) noexcept
    -> entries {
  entry* const start = out;
  std::size_t i = 0;
  std::size_t j = 0;
  while (i < left.size() && j < right.size()) {
    const std::size_t a = left[i].index;
    const std::size_t b = right[j].index;
    const entry* const next[] = {&right[j], &left[i]};
    *out = *next[a < b];
    if (a == b) out->value = left[i].value + right[j].value;
    ++out;
    i += static_cast<std::size_t>(a <= b);
    j += static_cast<std::size_t>(b <= a);
  }
  out = std::ranges::copy(left.subspan(i), out).out;
  return {start, std::ranges::copy(right.subspan(j), out).out};
}

template <class Real>
bool sparse_reduction<Real>::is_merging_cheaper(std::size_t total_entries, std::size_t ranks,
                                                std::size_t size) noexcept {
  return total_entries / ranks <= size / values_per_merged_entry;
}

template <class Real>
bool sparse_reduction<Real>::add_up() {
  bool is_merged = false;
  const auto merge_if_cheaper = [&] {
    is_merged = is_merging_cheaper();
    if (is_merged) merge_own_span();
  };
  if (!self_.meet() || !self_.reach_out(merge_if_cheaper) || !self_.meet()) return false;
  if (!is_merged) return add_densely();
  collect_spans();
  // The next call may use the shelves before it first meets.
  return self_.meet();
}

template <class Real>
bool sparse_reduction<Real>::is_merging_cheaper() const noexcept {
  const std::size_t ranks = self_.place.seats.ranks();
  std::size_t total = 0;
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    if (vector_of(rank).is_dense()) return false;
    total += vector_of(rank).entries_.size();
  }
  return is_merging_cheaper(total, ranks, size_);
}

// Indexes often cluster, so the spans divide the fullest vector's entries rather than the indexes.
template <class Real>
range sparse_reduction<Real>::own_indexes() const noexcept {
  entries fullest;
  for (std::size_t rank = 0; rank < self_.place.seats.ranks(); ++rank) {
    if (vector_of(rank).entries_.size() > fullest.size()) fullest = vector_of(rank).entries_;
  }
  const std::size_t crews = self_.place.seats.crews();
  const auto start_of = [&](std::size_t crew) -> std::size_t {
    if (crew == 0) return 0;
    return crew == crews || fullest.empty() ? size_ : fullest[fullest.size() * crew / crews].index;
  };
  return {start_of(self_.crew), start_of(self_.crew + 1)};
}

template <class Real>
auto sparse_reduction<Real>::entries_of(std::size_t rank, range indexes) const noexcept -> entries {
  const entries all = vector_of(rank).entries_;
  return {std::ranges::lower_bound(all, indexes.start(), {}, &entry::index),
          std::ranges::lower_bound(all, indexes.stop(), {}, &entry::index)};
}

// `out` and `spare` each have room for all of the node's entries, and change roles at each level.
template <class Real>
auto sparse_reduction<Real>::merge(range node, range indexes, entry* out,
                                   entry* spare) const noexcept -> entries {
  if (node.size() == 1) return entries_of(node.start(), indexes);
  const entries left = merge({node.start(), seam_of(node)}, indexes, spare, out);
  const entries right =
      merge({seam_of(node), node.stop()}, indexes, spare + left.size(), out + left.size());
  return merge_two(left, right, out);
}

template <class Real>
void sparse_reduction<Real>::merge_own_span() {
  const range ranks(0, self_.place.seats.ranks());
  const range indexes = own_indexes();
  std::size_t most = 0;
  for (const std::size_t rank : ranks) most += entries_of(rank, indexes).size();

  shelf& own = self_.place.shelves[self_.crew];
  auto* const out = reinterpret_cast<entry*>(own.results.at_least(most * sizeof(entry)));
  auto* const spare = reinterpret_cast<entry*>(own.partials.at_least(most * sizeof(entry)));
  const entries merged = merge(ranks, indexes, out, spare);
  if (ranks.size() == 1) std::ranges::copy(merged, out);
  own.count = merged.size();
}

template <class Real>
auto sparse_reduction<Real>::span_of(std::size_t crew) const noexcept -> entries {
  const shelf& theirs = self_.place.shelves[crew];
  return {reinterpret_cast<const entry*>(theirs.results.data()), theirs.count};
}

template <class Real>
void sparse_reduction<Real>::fill(sparse_vector<Real>& vector, std::size_t parts,
                                  function_ref<entries(std::size_t)> part) {
  std::size_t total = 0;
  for (const std::size_t at : range(0, parts)) total += part(at).size();
  vector.entries_.clear();
  const bool turns_dense = total * (sizeof(entry) / sizeof(Real)) > vector.size();
  if (turns_dense) vector.turn_dense();
  for (const std::size_t at : range(0, parts)) {
    const entries some = part(at);
    if (turns_dense) {
      for (const auto& [index, value] : some) vector.values_[index] = value;
    } else {
      vector.entries_.insert(vector.entries_.end(), some.begin(), some.end());
    }
  }
}

template <class Real>
void sparse_reduction<Real>::collect_spans() const {
  for (const std::size_t rank : self_.ranks()) {
    fill(vector_of(rank), self_.place.seats.crews(),
         [this](std::size_t crew) { return span_of(crew); });
  }
}

template <class Real>
void sparse_reduction<Real>::lay_out(sparse_vector<Real>& vector, buffers& own) {
  if (!vector.is_dense()) vector.turn_dense();
  own.in = own.out = reinterpret_cast<std::byte*>(vector.values_.data());
}

template <class Real>
bool sparse_reduction<Real>::add_densely() {
  for (const std::size_t rank : self_.ranks())
    lay_out(vector_of(rank), self_.place.desks[rank].own);
  const terms dense{.call = &reduction_call<pattern::all_reduce, Real, sum_operation>,
                    .items = size_};
  const bool spans_domains = choose_algorithm(dense, self_.place.seats, self_.place.options) ==
                             collective_algorithm::hierarchical;
  return spans_domains ? run_hierarchical(self_, dense) : run_sliced(self_, dense, {});
}

template class sparse_reduction<float>;
template class sparse_reduction<double>;

}  // namespace lockstep::detail
