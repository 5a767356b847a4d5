#include <cmath>
#include <numeric>

#include <lockstep/graph/generate.hpp>
#include <lockstep/graph/pagerank.hpp>
#include <lockstep/runtime.hpp>

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test
  lockstep::runtime rt;
  const auto ranks = lockstep::graph::pagerank(rt, lockstep::graph::generate(rt, "kron:8"));
  const double total = std::accumulate(ranks.values.begin(), ranks.values.end(), 0.0);
  return std::abs(total - 1) < 1e-4 ? 0 : 1;
}
