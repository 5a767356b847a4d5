#include "collective/fixed_order.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <random>

#include <lockstep/operations.hpp>

#include "support/bracketing.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

// Splits a run at random, into parts that may be empty, and folds it part by part.
void fold_at_random(range run, std::vector<std::uint64_t>& cells, std::minstd_rand& random) {
  const auto join = [&](std::size_t left, std::size_t right) {
    REQUIRE((run.contains(left) && run.contains(right)));
    cells[left] = bracket(cells[left], cells[right]);
  };
  if (run.size() < 2 || random() % 4 == 0) return detail::fold_values(run, cells.size(), join);

  std::vector<std::size_t> seams(1 + random() % 4);
  for (std::size_t& seam : seams) seam = run.start() + random() % (run.size() + 1);
  std::ranges::sort(seams);
  std::size_t start = run.start();
  for (const std::size_t seam : seams)
    fold_at_random({std::exchange(start, seam), seam}, cells, random);
  fold_at_random({start, run.stop()}, cells, random);
  detail::fold_parts(run, cells.size(), seams, std::identity(), join);
}

}  // namespace

TEST_CASE("however values are split among domains, they combine in one order") {
  std::minstd_rand random(1);
  for (std::size_t count = 1; count <= 150; ++count) {
    for (int trial = 0; trial < 10; ++trial) {
      std::vector<std::uint64_t> cells(count);
      std::iota(cells.begin(), cells.end(), 0);
      fold_at_random({0, count}, cells, random);
      REQUIRE(cells[0] == bracketed(count));
    }
  }
}

TEST_CASE("min and max keep a NaN from either side") {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  for (const double result : {min(nan, 1.0), min(1.0, nan), max(nan, 1.0), max(1.0, nan)}) {
    CHECK(std::isnan(result));
  }
  CHECK(min(2, 1) == 1);
  CHECK(max(1, 2) == 2);
  CHECK(product(2, 3) == 6);
}

}  // namespace lockstep::test
