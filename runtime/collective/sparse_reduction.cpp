#include "collective/sparse_reduction.hpp"

#include <algorithm>
#include <type_traits>

#include "collective/algorithms.hpp"
#include "collective/fixed_order.hpp"

namespace lockstep::detail {
namespace {

// Merging one pair costs about as much as clearing, adding and delivering this many dense values.
constexpr std::size_t values_per_merged_pair = 16;

}  // namespace

template <class Real>
auto sparse_reduction<Real>::merge_two(pairs left, pairs right, pairs room) noexcept -> pairs {
  merge_progress done;
  if constexpr (std::is_same_v<Real, float>) {
    if (room.highs == nullptr) done = begin_merge(left, right, room);
  }
  auto [i, j, count] = done;
  // Which list has the next index is a coin toss, so the loop selects rather than branches.
  while (i < left.size && j < right.size) {
    const std::size_t a = left.index(i);
    const std::size_t b = right.index(j);
    const Real* const next[] = {&right.values[j], &left.values[i]};
    room.set(count++, std::min(a, b), a == b ? left.values[i] + right.values[j] : *next[a < b]);
    i += static_cast<std::size_t>(a <= b);
    j += static_cast<std::size_t>(b <= a);
  }
  const pairs unused = right.after(j).copy_to(left.after(i).copy_to(room.after(count)));
  return room.first(room.size - unused.size);
}

template <class Real>
bool sparse_reduction<Real>::is_merging_cheaper(std::size_t total_pairs, std::size_t ranks,
                                                std::size_t size) noexcept {
  return total_pairs / ranks <= size / values_per_merged_pair;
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
    total += pairs_of(rank).size;
  }
  return is_merging_cheaper(total, ranks, size_);
}

// Indexes often cluster, so the spans divide the fullest vector's pairs rather than the indexes.
template <class Real>
range sparse_reduction<Real>::own_indexes() const noexcept {
  pairs fullest;
  for (std::size_t rank = 0; rank < self_.place.seats.ranks(); ++rank) {
    if (pairs_of(rank).size > fullest.size) fullest = pairs_of(rank);
  }
  const std::size_t crews = self_.place.seats.crews();
  const auto start_of = [&](std::size_t crew) -> std::size_t {
    if (crew == 0) return 0;
    return crew == crews || fullest.size == 0 ? size_ : fullest.index(fullest.size * crew / crews);
  };
  return {start_of(self_.crew), start_of(self_.crew + 1)};
}

// `out` and `spare` each have room for all of the node's pairs, and change roles at each level.
template <class Real>
auto sparse_reduction<Real>::merge(range node, range indexes, pairs out, pairs spare) const noexcept
    -> pairs {
  if (node.size() == 1) return pairs_of(node.start()).within(indexes);
  const pairs left = merge({node.start(), seam_of(node)}, indexes, spare, out);
  const pairs right =
      merge({seam_of(node), node.stop()}, indexes, spare.after(left.size), out.after(left.size));
  return merge_two(left, right, out);
}

template <class Real>
void sparse_reduction<Real>::merge_own_span() {
  const range ranks(0, self_.place.seats.ranks());
  const range indexes = own_indexes();
  std::size_t most = 0;
  for (const std::size_t rank : ranks) most += pairs_of(rank).within(indexes).size;

  shelf& own = self_.place.shelves[self_.crew];
  own.results.at_least(pairs::bytes_for(most, is_wide_));
  own.partials.at_least(pairs::bytes_for(most, is_wide_));
  const pairs merged = merge(ranks, indexes, room_in(own.results), room_in(own.partials));
  if (ranks.size() == 1) merged.copy_to(room_in(own.results));
  own.count = merged.size;
}

template <class Real>
auto sparse_reduction<Real>::span_of(std::size_t crew) const noexcept -> pairs {
  const shelf& theirs = self_.place.shelves[crew];
  return room_in(theirs.results).first(theirs.count);
}

template <class Real>
void sparse_reduction<Real>::fill(sparse_vector<Real>& vector, std::size_t parts,
                                  function_ref<pairs(std::size_t)> part) {
  std::size_t total = 0;
  for (const std::size_t at : range(0, parts)) total += part(at).size;
  if (pairs::bytes_for(total, vector.is_wide()) / sizeof(Real) > vector.size()) {
    vector.resize_pairs(0);
    vector.turn_dense();
    for (const std::size_t at : range(0, parts)) part(at).spread_over(vector.dense_.data());
    return;
  }
  vector.resize_pairs(total);
  pairs room = vector.pairs();
  for (const std::size_t at : range(0, parts)) room = part(at).copy_to(room);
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
  own.in = own.out = reinterpret_cast<std::byte*>(vector.dense_.data());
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
