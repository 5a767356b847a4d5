// Label propagation (Raghavan, Albert and Kumara, 2007) in the synchronous, deterministic form of
// LDBC Graphalytics: in each round, every vertex takes the commonest of its neighbours' labels.
//
// A vertex whose neighbours all kept their labels would elect the same one again. So once few
// labels change, only the neighbours of those are due in the next round.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <utility>

#include <lockstep/graph/cdlp.hpp>

#include "../algorithm_guard.hpp"
#include "election.hpp"

namespace lockstep::graph {
namespace voting {
namespace {

/// Telling a neighbour of a change is a scattered write. It pays while fewer than one vote in this
/// many has changed; with more, nearly every vertex would be due anyway.
constexpr std::uint64_t sparse_share = 8;

/// Relaxed: the end of the loop publishes it. Reading first leaves a popular flag's line shared.
void raise_flag(std::uint8_t& flag) {
  const std::atomic_ref shared(flag);
  if (shared.load(std::memory_order_relaxed) == 0) shared.store(1, std::memory_order_relaxed);
}

void lower_flags(runtime& rt, std::span<std::uint8_t> flags) {
  rt.for_each(flags.size(), [&](range chunk) {
    std::ranges::fill(flags.subspan(chunk.start(), chunk.size()), 0);
  });
}

/// A vertex casts as many votes as it receives, and one without any keeps its label. So this is
/// zero only at a fixed point.
std::uint64_t changed_votes(runtime& rt, const electorate& voters, std::span<const vertex> before,
                            std::span<const vertex> after) {
  return rt.reduce(before.size(), 0, sum, [&](range chunk) {
    std::uint64_t votes = 0;
    for (const std::size_t v : chunk) {
      votes +=
          voters.count(static_cast<vertex>(v)) * static_cast<std::size_t>(before[v] != after[v]);
    }
    return votes;
  });
}

void flag_neighbours_of_changes(runtime& rt, const electorate& voters,
                                std::span<const vertex> before, std::span<const vertex> after,
                                std::span<std::uint8_t> flags) {
  lower_flags(rt, flags);
  const auto in_chunk = [&](range chunk) {
    for (const std::size_t v : chunk) {
      if (before[v] == after[v]) continue;
      for (const std::span<const vertex> list : voters.of(static_cast<vertex>(v))) {
        for (const vertex neighbour : list) raise_flag(flags[neighbour]);
      }
    }
  };
  const auto cost_before = [&](std::size_t v) { return voters.count_before(v) + v; };
  rt.for_each(before.size(), in_chunk, {.cost_before = cost_before});
}

std::size_t distinct_labels(runtime& rt, std::span<const vertex> labels,
                            std::span<std::uint8_t> flags) {
  lower_flags(rt, flags);
  rt.for_each(labels.size(), [&](range chunk) {
    for (const std::size_t v : chunk) raise_flag(flags[labels[v]]);
  });
  return rt.reduce(flags.size(), 0, sum, [&](range chunk) {
    std::size_t count = 0;
    for (const std::size_t label : chunk) count += flags[label];
    return count;
  });
}

}  // namespace
}  // namespace voting

cdlp_result cdlp(runtime& rt, const csr_graph& graph, const cdlp_options& options) {
  using namespace voting;
  const std::size_t n = graph.vertex_count();
  if (n == 0) return {.labels = {}, .converged = true};

  const electorate voters(graph);
  election vote(rt, graph);
  numa_array<vertex> labels(rt, n, {.pages = page_placement::interleaved});
  numa_array<vertex> next(rt, n, {.pages = page_placement::interleaved});
  numa_array<std::uint8_t> flags(rt, n);
  rt.for_each(n, [&](range chunk) {
    for (const std::size_t v : chunk) labels[v] = static_cast<vertex>(v);
  });

  std::size_t rounds = 0;
  std::uint64_t changed = 0;
  const algorithm_guard guard(rt, options.guard, "cdlp", graph);
  guard->keep("labels", labels);
  guard->keep("older labels", next);
  guard->keep("rounds", rounds);
  guard->keep("changed", changed);

  const auto hold_round = [&] {
    if (rounds++ == 0) {
      rt.for_each(n, [&](range chunk) {
        for (const std::size_t v : chunk) next[v] = vote.first_winner(static_cast<vertex>(v));
      });
    } else if (changed < voters.count_before(n) / sparse_share) {
      flag_neighbours_of_changes(rt, voters, next, labels, flags);  // `next` has the older labels
      vote.hold(labels, flags, next);
    } else {
      vote.hold(labels, {}, next);
    }
    changed = changed_votes(rt, voters, labels, next);
    std::swap(labels, next);
    return changed == 0;
  };
  guard->run_until(hold_round, options.iterations);

  const std::size_t count = distinct_labels(rt, labels, flags);
  return {.labels = std::move(labels),
          .count = count,
          .supersteps = rounds,
          .converged = rounds != 0 && changed == 0};
}

}  // namespace lockstep::graph
