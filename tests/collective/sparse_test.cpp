#include <atomic>
#include <cmath>
#include <random>
#include <vector>

#include <lockstep/runtime.hpp>

#include "collective/trials.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

std::vector<float> dense_copy(const sparse_vector<float>& vector) {
  std::vector<float> values(vector.size());
  vector.for_each([&](std::size_t index, float value) { values[index] = value; });
  return values;
}

TEST_CASE("a sparse sum has the bits of a dense one, and turns dense as it fills") {
  const auto [workers, ranks] =
      GENERATE(table<std::size_t, std::size_t>({{1, 1}, {2, 2}, {1, 3}, {5, 5}, {3, 13}, {4, 13}}));
  runtime rt({.workers = workers, .topology = topology::synthetic("pack:2 numa:1 core:3 pu:1")});
  constexpr std::size_t size = 40000;
  struct fill {
    std::size_t entries;
    std::size_t spread;
  };
  const std::vector<fill> fills = {{0, 1},      {1, size},    {1100, size},
                                   {2000, 700}, {2600, size}, {30000, size}};
  std::atomic<int> wrong = 0;
  std::vector<bool> turned_dense;
  rt.run(ranks, [&](rank& self) {
    std::minstd_rand random(static_cast<unsigned>(self.id() + 1));
    sparse_vector<float> vector(size);
    for (const auto [entries, spread] : fills) {
      std::vector<int> indexes(self.id() == 1 ? entries / 9 : entries);
      std::vector<float> values(indexes.size());
      std::vector<float> dense(size);
      for (std::size_t i = 0; i < indexes.size(); ++i) {
        const std::size_t index = size - 1 - random() % spread;
        indexes[i] = static_cast<int>(index);
        values[i] =
            std::ldexp(static_cast<float>(random() % 21) - 10, -static_cast<int>(random() % 30));
        dense[index] += values[i];
      }
      vector.assign(indexes, values);
      for (int twice = 0; twice < 2; ++twice) {
        self.all_reduce(vector, sum);
        if (twice == 0 && self.id() == 0) turned_dense.push_back(vector.is_dense());
        self.all_reduce(dense, sum);
        wrong += !have_same_bits<float>(dense_copy(vector), dense);
        wrong += vector[size - 7] != dense[size - 7];
      }
    }
  });
  CHECK(wrong == 0);
  CHECK(turned_dense == std::vector<bool>{false, false, false, false, ranks == 13, true});
}

TEST_CASE("a sparse vector refuses bad input and keeps what it had") {
  sparse_vector<double> vector(std::size_t{1} << 40);
  const std::vector<std::size_t> far = {std::size_t{1} << 39, 5};
  vector.assign(far, std::vector{1.0, 2.0});
  CHECK_THROWS_WITH(vector.assign(std::vector{3, -1}, std::vector{1.0, 1.0}), says("no index -1"));
  CHECK_THROWS_WITH(vector.assign(far, std::vector{1.0}), says("2 indexes for 1 values"));
  CHECK_THROWS_WITH(vector[vector.size()], says("no index"));
  CHECK(vector[far[0]] == 1);
  CHECK(vector[5] == 2);
  CHECK(vector[3] == 0);

  runtime rt({.workers = 2});
  const auto body = [](rank& self) {
    sparse_vector<double> own(10 + self.id());
    self.all_reduce(own, sum);
  };
  CHECK_THROWS_WITH(rt.run(body), says("sparse all_reduce of 10 double") && says("of 11 double"));
}

}  // namespace
}  // namespace lockstep::test
