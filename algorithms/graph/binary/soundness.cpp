#include "soundness.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <span>

namespace lockstep::graph::binary {
namespace {

bool cuts_into_runs(runtime& rt, std::span<const std::uint64_t> starts, std::uint64_t total) {
  return starts.front() == 0 && starts.back() == total &&
         rt.reduce(starts.size() - 1, 0, sum, [&](range chunk) {
           return std::ranges::is_sorted(starts.subspan(chunk.start(), chunk.size() + 1)) ? 0 : 1;
         }) == 0;
}

struct census {
  std::uint64_t misplaced = 0;  ///< Targets that are out of order or out of range.
  std::uint64_t self_loops = 0;
  /// A sum of a hash of each arc, in which an arc and its reverse cancel.
  std::uint64_t imbalance = 0;

  census operator+(const census& other) const {
    return {misplaced + other.misplaced, self_loops + other.self_loops,
            imbalance + other.imbalance};
  }
};

std::uint64_t mingle(std::uint64_t bits) {
  bits *= 0x9e3779b97f4a7c15;
  return (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
}

template <class Weights>
census count_rows(const rows& lists, Weights weights, range vertices) {
  census found;
  for (std::size_t v : vertices) {
    std::uint64_t least_next = 0;
    for (std::size_t arc : range(lists.offsets[v], lists.offsets[v + 1])) {
      const std::uint64_t u = lists.targets[arc];
      const std::uint64_t ends = std::min<std::uint64_t>(u, v) << 32 | (u ^ v);
      const auto weight = std::bit_cast<std::uint64_t>(static_cast<double>(weights[arc]));
      const std::uint64_t hash = mingle(ends + (weight ^ weight >> 32));
      found.misplaced += u < least_next ? 1U : 0U;
      found.self_loops += u == v ? 1U : 0U;
      found.imbalance += (u > v ? hash : 0) - (u < v ? hash : 0);
      least_next = u + 1;
    }
    found.misplaced += least_next >= lists.offsets.size() ? 1U : 0U;
  }
  return found;
}

census take_census(runtime& rt, const rows& lists) {
  return rt.reduce(lists.offsets.size() - 1, census{}, std::plus<>(),
                   [&](range chunk) {
                     const std::span<const float> narrow = lists.narrow_weights;
                     const std::span<const double> wide = lists.wide_weights;
                     return !narrow.empty() ? count_rows(lists, narrow, chunk)
                            : !wide.empty() ? count_rows(lists, wide, chunk)
                                            : count_rows(lists, unit_weights{}, chunk);
                   },
                   {.cost_before = [&](std::size_t v) { return lists.offsets[v] + v; }});
}

}  // namespace

std::optional<std::string_view> why_unsound(runtime& rt, const graph_parts& parts) {
  std::uint64_t imbalance = 0;
  for (const rows* lists : {&parts.out, parts.in ? &*parts.in : nullptr}) {
    if (lists == nullptr) continue;
    if (!cuts_into_runs(rt, lists->offsets, lists->targets.size())) return "its rows overlap";
    const census found = take_census(rt, *lists);
    if (found.misplaced > 0) return "a row is out of order, or names a vertex that there is not";
    if (found.self_loops != parts.self_loops) return "its count of self-loops is wrong";
    imbalance += found.imbalance;
  }
  if (imbalance != 0) return "an edge is not the same from both its ends";

  const auto& [keys, labels] = parts.names;
  for (const vertex_words* words :
       {std::get_if<vertex_words>(&keys), labels ? &*labels : nullptr}) {
    if (words != nullptr && !cuts_into_runs(rt, words->starts, words->text.size())) {
      return "its names overlap";
    }
  }
  const auto* numbers = std::get_if<vertex_names::numbers>(&keys);
  if (numbers != nullptr &&
      std::ranges::adjacent_find(*numbers, std::greater_equal()) != numbers->end()) {
    return "its names are out of order";
  }
  return std::nullopt;
}

}  // namespace lockstep::graph::binary
