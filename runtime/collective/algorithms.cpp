#include "collective/algorithms.hpp"

#include <algorithm>
#include <cstring>

#include "collective/fixed_order.hpp"
#include "collective/reduction.hpp"

namespace lockstep::detail {
namespace {

// An ordinary store first fetches its line from whoever read it last. From a far core, that is
// slower than writing to memory and having the reader fetch it from there.
constexpr std::size_t far_streaming_bytes = std::size_t{32} << 10;

// Calls `climb(range)` for each chunk until one fails. Even with no items, the ranks must meet.
template <class Climb>
bool climb_in_chunks(delegate& self, std::size_t items, std::size_t bytes_each,
                     const Climb& climb) {
  if (items == 0) return self.meet();
  const std::size_t most = std::max<std::size_t>(1, self.place.options.chunk_bytes / bytes_each);
  for (std::size_t start = 0; start < items; start += most) {
    if (!climb(range(start, std::min(start + most, items)))) return false;
  }
  return true;
}

bool reduce_in_tree(delegate& self, const job& work) {
  reduction sums(work);
  const std::size_t wide_bytes = sums.math().wide_bytes();
  return climb_in_chunks(self, work.agreed().items, wide_bytes, [&](range items) {
    const std::size_t bytes = items.size() * wide_bytes;
    for_each_subtree(work.ranks(), self.ranks(), [&](range node) {
      sums.fold_inputs(node, items, self.place.tree.cell(node.start(), bytes));
    });
    std::byte* const result = self.place.shelves[self.crew].results.at_least(bytes);
    const auto join = [&](std::byte* left, const std::byte* right) {
      sums.math().join(left, left, right, items.size());
    };
    if (!self.meet_in_tree({bytes, result, join})) return false;
    sums.deliver_wide(result, items, self.ranks());
    return true;
  });
}

// It is a reduction by `or`, in which all but the root have zeros.
bool broadcast_in_tree(delegate& self, const job& work) {
  const std::size_t root = work.agreed().root;
  return climb_in_chunks(self, work.agreed().items, work.call().bytes, [&](range items) {
    const std::size_t bytes = items.size() * work.call().bytes;
    for_each_subtree(work.ranks(), self.ranks(), [&](range node) {
      std::byte* const cell = self.place.tree.cell(node.start(), bytes);
      if (node.contains(root)) {
        std::memcpy(cell, work.input(root, items.start()), bytes);
      } else {
        std::memset(cell, 0, bytes);
      }
    });
    std::byte* const result = self.place.shelves[self.crew].results.at_least(bytes);
    const auto join = [bytes](std::byte* left, const std::byte* right) {
      for (std::size_t i = 0; i < bytes; ++i) left[i] |= right[i];
    };
    if (!self.meet_in_tree({bytes, result, join})) return false;
    work.deliver(result, items, self.ranks());
    return true;
  });
}

}  // namespace

bool run_staged(delegate& self, const terms& agreed, const job::staged_inputs& stages) {
  if (!self.meet()) return false;
  job(agreed, self.place.desks, self.ranks().start(), self.room, &stages)
      .run({0, agreed.items}, self.ranks());
  return true;
}

bool run_tree(delegate& self, const terms& agreed) {
  const job work(agreed, self.place.desks, self.ranks().start(), self.room);
  return is_reduction(agreed.shape()) ? reduce_in_tree(self, work) : broadcast_in_tree(self, work);
}

bool run_sliced(delegate& self, const terms& agreed, std::span<const std::size_t> ids_in_run) {
  const auto work = [&] { return job(agreed, self.place.desks, self.ranks().start(), self.room); };
  if (agreed.is_uneven_exchange()) {
    if (!self.meet() || !self.reach_out([&] { work().check_counts(self.ranks(), ids_in_run); })) {
      return false;
    }
  }
  std::vector<shelf>& shelves = self.place.shelves;
  distance_gauge& gauge = shelves[self.crew].distance;
  const bool minds_distance = agreed.bytes() >= far_streaming_bytes && shelves.size() > 1;
  const bool is_measuring = minds_distance && gauge.send();
  const auto own_part = [&] {
    if (is_measuring)
      gauge.receive(shelves[(self.crew + shelves.size() / 2) % shelves.size()].distance);
    job whole = work();
    if (minds_distance && gauge.is_far()) whole.stream();
    whole.run_part(self.crew, shelves.size());
  };
  return self.meet() && self.reach_out(own_part) && self.meet();
}

}  // namespace lockstep::detail
