// The sum of sparse vectors in several processes. They first add up their numbers of pairs, and
// so choose as one process would. If merging is cheaper, each merges the complete subtrees that its
// ranks make up and tells the others those, and all finish the tree.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "collective/fixed_order.hpp"
#include "collective/sparse_reduction.hpp"
#include "rank/mission.hpp"

namespace lockstep::detail {

template <class Real>
class membership::mission::sparse_sum {
 public:
  sparse_sum(membership& leader, std::uint64_t signature) noexcept
      : self_(leader, signature),
        abroad_(*leader.cohort_->abroad),
        place_(leader.cohort_->place),
        size_(vector_of(leader.seat_).size()),
        is_wide_(steps::is_wide(vector_of(leader.seat_))) {}

  bool run() {
    if (!self_.meet_and([this](lookout& waits) { return merge_if_cheaper(waits); })) return false;
    const shelf& merged = place_.shelves.front();
    const range seats = self_.leader_.crew_->ranks;
    if (merged.count != not_merged) {
      const pairs sum = room_in(merged.results).first(merged.count);
      for (const std::size_t seat : seats)
        steps::fill(vector_of(seat), 1, [&](std::size_t) { return sum; });
      return true;
    }
    for (const std::size_t seat : seats) steps::lay_out(vector_of(seat), place_.desks[seat].own);
    return self_.carry_out({.call = &reduction_call<pattern::all_reduce, Real, sum_operation>,
                            .items = size_,
                            .signature = self_.signature_});
  }

 private:
  using steps = sparse_reduction<Real>;
  using pairs = typename steps::pairs;
  static constexpr std::size_t not_merged = SIZE_MAX;

  struct census {
    std::size_t listed = 0;
    std::size_t dense_vectors = 0;
  };
  struct subtree {
    range ranks;
    pairs sum;
  };

  sparse_vector<Real>& vector_of(std::size_t seat) const noexcept {
    return *reinterpret_cast<sparse_vector<Real>*>(place_.desks[seat].own.out);
  }
  pairs room_in(const byte_buffer& scratch) const noexcept { return pairs::in(scratch, is_wide_); }
  range processes() const noexcept { return {0, abroad_.gate->processes()}; }
  range ranks() const noexcept { return {0, abroad_.gate->total()}; }

  // The sum goes on the first shelf.
  bool merge_if_cheaper(lookout& waits) {
    census own;
    const auto count_own = [&] {
      for (const std::size_t seat : range(0, place_.desks.size())) {
        own.listed += steps::pairs_in(vector_of(seat)).size;
        own.dense_vectors += vector_of(seat).is_dense() ? 1U : 0U;
      }
    };
    if (!self_.reach_out(count_own)) return false;
    abroad_.tell_all(self_.signature_, std::as_bytes(std::span(&own, 1)), waits);
    census all;
    for (const std::size_t process : processes()) {
      all.listed += abroad_.told_by<census>(process).front().listed;
      all.dense_vectors += abroad_.told_by<census>(process).front().dense_vectors;
    }
    shelf& merged = place_.shelves.front();
    merged.count = not_merged;
    if (all.dense_vectors > 0 || !steps::is_merging_cheaper(all.listed, ranks().size(), size_)) {
      return true;
    }
    merged.results.at_least(pairs::bytes_for(all.listed, is_wide_));
    merged.partials.at_least(pairs::bytes_for(all.listed, is_wide_));
    const pairs out = room_in(merged.results);
    const pairs spare = room_in(merged.partials);
    if (!self_.reach_out([&] { merge_own(out, spare); })) return false;
    abroad_.tell_all(self_.signature_, std::as_bytes(std::span(told_)), waits);
    merged.count = merge(ranks(), subtrees_told(), out, spare).size;
    return true;
  }

  // A subtree travels as whole words: its number of pairs, and then their columns.
  std::size_t words_for(std::size_t count) const noexcept {
    return 1 + (pairs::bytes_for(count, is_wide_) + 7) / sizeof(std::uint64_t);
  }
  pairs pairs_after(const std::uint64_t& count) const noexcept {
    auto* const columns = const_cast<std::uint64_t*>(&count + 1);  // those heard are only read
    return pairs::at(reinterpret_cast<std::byte*>(columns), count, is_wide_);
  }

  void merge_own(pairs out, pairs spare) {
    const range own = abroad_.gate->own_ranks();
    std::vector<subtree> leaves;
    for (const std::size_t id : own) {
      leaves.push_back({{id, id + 1}, steps::pairs_in(vector_of(id - own.start()))});
    }
    for_each_subtree(ranks(), own, [&](range node) {
      const pairs sum = merge(node, leaves, out, spare);
      const std::size_t start = told_.size();
      told_.resize(start + words_for(sum.size));
      told_[start] = sum.size;
      sum.copy_to(pairs_after(told_[start]));
    });
  }

  std::vector<subtree> subtrees_told() const {
    std::vector<subtree> all;
    for (const std::size_t process : processes()) {
      std::span<const std::uint64_t> rest = abroad_.told_by<std::uint64_t>(process);
      for_each_subtree(ranks(), abroad_.gate->ranks_of(process), [&](range node) {
        all.push_back({node, pairs_after(rest.front())});
        rest = rest.subspan(words_for(rest.front()));
      });
    }
    return all;
  }

  // As in `sparse_reduction`. The sum is in `out` unless the node is one of the `known`.
  static pairs merge(range node, const std::vector<subtree>& known, pairs out, pairs spare) {
    const subtree& first = *std::ranges::lower_bound(
        known, node.start(), {}, [](const subtree& each) { return each.ranks.start(); });
    if (first.ranks == node) return first.sum;
    const pairs left = merge({node.start(), seam_of(node)}, known, spare, out);
    const pairs right =
        merge({seam_of(node), node.stop()}, known, spare.after(left.size), out.after(left.size));
    return steps::merge_two(left, right, out);
  }

  mission self_;
  frontier& abroad_;
  venue& place_;
  std::size_t size_;
  bool is_wide_;
  std::vector<std::uint64_t> told_;
};

template <class Real>
void membership::mission::add_up(membership& self, std::uint64_t signature) {
  self.attend(signature, [&] { return sparse_sum<Real>(self, signature).run(); });
}

template void membership::mission::add_up<float>(membership&, std::uint64_t);
template void membership::mission::add_up<double>(membership&, std::uint64_t);

}  // namespace lockstep::detail
