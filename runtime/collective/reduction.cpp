#include "collective/reduction.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "collective/fixed_order.hpp"
#include "numbers/exact_columns.hpp"

namespace lockstep::detail {
namespace {

// Long enough for the prefetcher to get going on each input, and short enough for a tile at every
// level of the tree to fit in the L1 cache.
constexpr std::size_t wide_bytes_per_tile = 4096;

// Two tiles for finishing, one for a scan's prefix, and then one for each level of the tree.
constexpr std::size_t finishing = 0;
constexpr std::size_t prefix = 2;
constexpr std::size_t first_level = 3;

template <class Real>
void sum_rows(std::vector<const Real*>& rows, const job& work, std::size_t ranks, range items,
              std::byte* out) {
  rows.resize(ranks);
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    rows[rank] = reinterpret_cast<const Real*>(work.input(rank, items.start()));
  }
  exact_column_sums(rows, items.size(), reinterpret_cast<Real*>(out));
}

}  // namespace

template <class Visit>
void reduction::for_each_tile(range items, const Visit& visit) {
  const std::size_t most = std::max<std::size_t>(1, wide_bytes_per_tile / math_.wide_bytes());
  const std::size_t levels = std::bit_width(job_.ranks().size()) + 1;
  tile_bytes_ = most * math_.wide_bytes();
  tiles_ = job_.room().tiles.at_least((first_level + levels) * tile_bytes_);
  in_runs_of(most, items, visit);
}

const std::byte* reduction::finish(const std::byte* wide, range items,
                                   std::size_t terms) const noexcept {
  return math_.finish(wide, tile(finishing), items.size(), terms);
}

// Returns where the node's values are: in `out`, unless they lie ready elsewhere. It may use the
// tiles from `depth` on.
const std::byte* reduction::fold(range node, range items, std::size_t depth, std::byte* out) const {
  if (partials_) {
    if (const std::byte* const ready = partials_(node, items.start())) return ready;
  }
  if (node.size() == 1) {
    return math_.widen(job_.input(node.start(), items.start()), out, items.size());
  }
  const std::size_t seam = seam_of(node);
  const std::byte* const left = fold({node.start(), seam}, items, depth, out);
  const std::byte* const right = fold({seam, node.stop()}, items, depth + 1, tile(depth));
  math_.join(out, left, right, items.size());
  return out;
}

const std::byte* reduction::sum_exactly(std::size_t ranks, range items) const {
  if (job_.call().numbers == format::float32) {
    sum_rows(job_.room().float_rows, job_, ranks, items, tile(finishing));
  } else {
    sum_rows(job_.room().double_rows, job_, ranks, items, tile(finishing));
  }
  return tile(finishing);
}

void reduction::run(range items, range receivers, std::byte* copy) {
  const pattern shape = job_.agreed().shape();
  const bool is_exact = job_.call().code == opcode::exact_sum;
  const range ranks = job_.ranks();
  if (shape == pattern::scan || shape == pattern::exclusive_scan) {
    return for_each_tile(items, [&](range some) {
      is_exact ? scan_exactly(some, receivers) : scan(some, receivers);
    });
  }
  if (ranks.size() == 2 && math_.has_one_pass()) return run_for_two(items, receivers, copy);
  for_each_tile(items, [&](range some) {
    const std::byte* const finished =
        is_exact ? sum_exactly(ranks.size(), some)
                 : finish(fold(ranks, some, first_level, tile(prefix)), some, ranks.size());
    if (copy != nullptr) {
      const std::size_t bytes = job_.call().bytes;
      std::memcpy(copy + (some.start() - items.start()) * bytes, finished, some.size() * bytes);
    }
    job_.deliver(finished, some, receivers);
  });
}

void reduction::run_for_two(range items, range receivers, std::byte* copy) const {
  const auto join_into = [&](range part, std::byte* out, std::byte* second_out = nullptr) {
    const std::byte* const left = job_.input(0, part.start());
    const std::byte* const right = job_.input(1, part.start());
    // A line that has just been read is in the cache already.
    const bool is_streaming = job_.is_streaming() && out != left && out != right && copy == nullptr;
    math_.in_one_pass({left, right, out, second_out, part.size(), is_streaming});
  };
  if (job_.agreed().shape() == pattern::all_reduce && receivers.size() == 2) {
    join_into(items, job_.output(0, items.start()), job_.output(1, items.start()));
  } else if (copy != nullptr) {
    const bool receives = !job_.wanted(items, receivers).empty();
    std::byte* const out = receives ? job_.output(receivers.start(), items.start()) : nullptr;
    // The output should bypass the cache, unless it is the input, but the copy is read at once.
    if (!receives || !job_.is_streaming() || job_.is_in_place(receivers.start())) {
      return join_into(items, copy, out);
    }
    in_runs_of(
        std::max<std::size_t>(1, wide_bytes_per_tile / job_.call().bytes), items, [&](range some) {
          std::byte* const joined = copy + (some.start() - items.start()) * job_.call().bytes;
          join_into(some, joined);
          job_.copy(job_.output(receivers.start(), some.start()), joined, some.size());
        });
  } else {
    job_.for_each_place(items, receivers, join_into);
  }
}

void reduction::fold_inputs(range node, range items, std::byte* wide) {
  for_each_tile(items, [&](range some) {
    std::byte* const out = wide + (some.start() - items.start()) * math_.wide_bytes();
    const std::byte* const folded = fold(node, some, first_level, out);
    if (folded != out) std::memcpy(out, folded, some.size() * math_.wide_bytes());
  });
}

void reduction::finish_partials(range items, std::byte* finished) {
  const std::size_t bytes = job_.call().bytes;
  for_each_tile(items, [&](range some) {
    const std::byte* const wide = fold(job_.ranks(), some, first_level, tile(prefix));
    std::memcpy(finished + (some.start() - items.start()) * bytes,
                finish(wide, some, job_.ranks().size()), some.size() * bytes);
  });
}

void reduction::deliver_wide(const std::byte* wide, range items, range receivers) {
  for_each_tile(job_.wanted(items, receivers), [&](range some) {
    const std::byte* const from = wide + (some.start() - items.start()) * math_.wide_bytes();
    job_.deliver(finish(from, some, job_.ranks().size()), some, receivers);
  });
}

// The ranks so far are a stack of complete subtrees, one for each bit of their number. A prefix
// joins them from the right, so it is what an all_reduce over those ranks would give.
void reduction::scan(range items, range receivers) const {
  const std::size_t count = items.size();
  const auto subtree = [&](std::size_t index) { return tile(first_level + index); };
  const auto prefix_of = [&](std::size_t ranks) {
    auto height = static_cast<std::size_t>(std::popcount(ranks));
    const std::byte* joined = subtree(--height);
    for (; height > 0; joined = tile(prefix))
      math_.join(tile(prefix), subtree(--height), joined, count);
    return finish(joined, items, ranks);
  };
  const bool is_inclusive = job_.agreed().shape() == pattern::scan;

  std::size_t below = 0;
  for_each_subtree(job_.ranks(), {0, receivers.start()}, [&](range node) {
    const std::byte* const folded = fold(node, items, first_level + below + 1, subtree(below));
    if (folded != subtree(below)) std::memcpy(subtree(below), folded, count * math_.wide_bytes());
    ++below;
  });

  for (const std::size_t rank : receivers) {
    auto top = static_cast<std::size_t>(std::popcount(rank));
    // The input is copied first, as the output may be the same memory.
    const std::byte* const own = math_.widen(job_.input(rank, items.start()), subtree(top), count);
    if (own != subtree(top)) std::memcpy(subtree(top), own, count * math_.wide_bytes());

    if (!is_inclusive && rank > 0) {
      job_.copy(job_.output(rank, items.start()), prefix_of(rank), count);
    }
    for (int carries = std::countr_one(rank); carries > 0; --carries, --top) {
      math_.join(subtree(top - 1), subtree(top - 1), subtree(top), count);
    }
    if (is_inclusive) {
      job_.copy(job_.output(rank, items.start()), prefix_of(rank + 1), count);
    }
  }
}

// From the last rank down, so that no input is overwritten while it is still needed.
void reduction::scan_exactly(range items, range receivers) const {
  const std::size_t own = job_.agreed().shape() == pattern::scan ? 1 : 0;
  const std::size_t lowest = std::max(receivers.start(), 1 - own);
  for (std::size_t rank = receivers.stop(); rank-- > lowest;) {
    job_.copy(job_.output(rank, items.start()), sum_exactly(rank + own, items), items.size());
  }
}

}  // namespace lockstep::detail
