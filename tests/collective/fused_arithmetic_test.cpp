// Built for this CPU with fused multiply-adds allowed, as many users' programs are.

#include <cmath>
#include <complex>
#include <set>

#include <lockstep/lockstep.hpp>

#include "support/catch.hpp"

namespace lockstep::test {

TEST_CASE("an operation that can be fused gives the same bits on any workers") {
  const auto turn = [](range r) { return std::polar(1.0, 0.1 * static_cast<double>(r.start())); };
  const auto norm = [](double a, double b) { return std::sqrt(a * a + b * b); };
  std::set<std::pair<double, double>> products;
  std::set<std::vector<double>> norms;
  for (const std::size_t workers : {1U, 2U, 3U}) {
    runtime rt({.workers = workers});
    superstep step(rt);
    const auto total = step.reduce("turns", 1024, 1.0, product, turn, {.grain = 1});
    for (int run = 0; run < 20; ++run) {
      step.run();
      products.emplace(total.value().real(), total.value().imag());
    }
    std::vector<std::vector<double>> seen(2);
    rt.run(2, [&](rank& self) {
      for (int i = 1; i < 300; ++i) {
        seen[self.id()].push_back(
            self.all_reduce(i / (3.0 + 4 * static_cast<double>(self.id())), norm));
      }
    });
    norms.insert(seen.begin(), seen.end());
  }
  CHECK(products.size() == 1);
  CHECK(norms.size() == 1);
}

}  // namespace lockstep::test
