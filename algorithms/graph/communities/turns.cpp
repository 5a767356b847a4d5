#include "turns.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "level.hpp"

namespace lockstep::graph::multilevel {

namespace {

/// Below this many vertices, what a turn reads stays in cache however it is scattered.
constexpr std::size_t cached_vertices = std::size_t{1} << 16;

/// A random turn for each vertex. On a large level, a run of consecutive vertices shares a few
/// consecutive turns: it is read as a stream, and still vertices side by side do not move at once.
std::size_t draw_turn(vertex v, std::uint64_t seed, bool in_runs) {
  constexpr vertex run_length = 256;
  constexpr std::size_t turns_per_run = 4;
  if (!in_runs) return scramble(seed + v) % turns::count;
  const std::uint64_t drawn = scramble(seed + v / run_length);
  return (drawn * turns_per_run + (v + (drawn >> 32U)) % turns_per_run) % turns::count;
}

}  // namespace

turns::turns(runtime& rt, std::span<const std::uint64_t> arcs_before, std::uint64_t seed)
    : order_(zeros<vertex>(rt, arcs_before.size() - 1)) {
  // A block's share of a turn repays handing it out, and many cores still get several blocks each.
  constexpr std::uint64_t least_cost = count << 12U;
  constexpr std::uint64_t most_blocks = 1024;
  const auto cost_before = [&](std::size_t v) { return arcs_before[v] + v; };
  const std::uint64_t cost = cost_before(order_.size());
  const std::uint64_t block_cost = std::max(least_cost, cost / most_blocks);
  bounds_.resize(cost / block_cost + 1);

  const auto block_start = [&](std::size_t block) {
    const auto is_before = [&](std::size_t v) { return cost_before(v) < block * block_cost; };
    const auto all = std::views::iota(std::size_t{0}, order_.size());
    return static_cast<vertex>(std::ranges::partition_point(all, is_before) - all.begin());
  };
  // Vertices without arcs go after the last turn.
  const auto turn_of = [=, in_runs = order_.size() > cached_vertices](vertex v) {
    return arcs_before[v] == arcs_before[v + 1] ? count : draw_turn(v, seed, in_runs);
  };
  const auto sort_blocks = [&](range blocks) {
    for (std::size_t block : blocks) {
      const vertex start = block_start(block);
      const vertex stop = block_start(block + 1);
      std::array<vertex, count + 1> next = {};
      for (vertex v = start; v < stop; ++v) ++next[turn_of(v)];
      std::exclusive_scan(next.begin(), next.end(), bounds_[block].begin(), start);
      next = bounds_[block];
      for (vertex v = start; v < stop; ++v) order_[next[turn_of(v)]++] = v;
    }
  };
  rt.for_each(blocks(), sort_blocks);
}

}  // namespace lockstep::graph::multilevel
