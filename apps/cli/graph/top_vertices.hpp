// The few vertices that a summary lists.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "analysis.hpp"

namespace lockstep::cli {

/// The `count` vertices with the highest scores, best first. A tie goes to the earlier vertex.
/// `score(v)` gives an optional number, which is empty to leave the vertex out.
template <class Score>
std::vector<listed_vertex> highest(std::size_t vertices, std::size_t count, Score score) {
  using scored =
      std::pair<typename std::invoke_result_t<Score, graph::vertex>::value_type, graph::vertex>;
  const auto is_better = [](const scored& a, const scored& b) {
    return a.first != b.first ? a.first > b.first : a.second < b.second;
  };
  std::vector<scored> best;  // A heap with the worst on top.
  for (graph::vertex v = 0; count > 0 && v < vertices; ++v) {
    const auto value = score(v);
    if (!value || (best.size() == count && !(*value > best.front().first))) continue;
    best.emplace_back(*value, v);
    std::push_heap(best.begin(), best.end(), is_better);
    if (best.size() <= count) continue;
    std::pop_heap(best.begin(), best.end(), is_better);
    best.pop_back();
  }
  std::sort_heap(best.begin(), best.end(), is_better);
  std::vector<listed_vertex> top;
  top.reserve(best.size());
  for (const auto& [value, v] : best) top.push_back({v, value});
  return top;
}

template <class Value>
std::vector<listed_vertex> highest(const numa_array<Value>& values, std::size_t count) {
  return highest(values.size(), count, [&](graph::vertex v) { return std::optional(values[v]); });
}

}  // namespace lockstep::cli
