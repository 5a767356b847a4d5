#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include <lockstep/graph/pagerank.hpp>
#include <lockstep/operations.hpp>

#include "support/catch.hpp"

namespace lockstep::test {

using graph::pagerank;
using graph::pagerank_options;
using graph::pagerank_result;
inline constexpr auto directed = graph::direction::directed;
inline constexpr auto undirected = graph::direction::undirected;

/// The largest relative error of any vertex, or NaN if any is.
template <class Real>
double worst_error(const pagerank_result<Real>& result, const std::vector<double>& expected) {
  REQUIRE(result.values.size() == expected.size());
  double worst = 0;
  for (std::size_t v = 0; v < expected.size(); ++v) {
    if (result.values[v] == expected[v]) continue;  // zero, perhaps
    worst = max(worst, std::abs(result.values[v] - expected[v]) / expected[v]);
  }
  return worst;
}

template <class Real>
bool same_result(const pagerank_result<Real>& a, const pagerank_result<Real>& b) {
  return a.supersteps == b.supersteps && std::ranges::equal(a.values, b.values);
}

}  // namespace lockstep::test
