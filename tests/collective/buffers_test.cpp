#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <limits>

#include <lockstep/narrow.hpp>
#include <lockstep/runtime.hpp>

#include "collective/trials.hpp"
#include "support/bracketing.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

using algorithm = collective_algorithm;
constexpr std::array algorithms = {algorithm::automatic, algorithm::staged, algorithm::tree,
                                   algorithm::sliced, algorithm::hierarchical};

runtime_options machine(std::size_t workers) {
  // Seven workers fill two of its NUMA nodes and start on another package.
  return {.workers = workers, .topology = topology::synthetic("pack:2 numa:2 l3:1 core:3 pu:1")};
}

// The calls follow each other with nothing in between, and ranks dawdle, so that a quick rank would
// spoil what a slow one is still reading.
template <class T, class Operation>
void check_trials(const arithmetic<T>& math, Operation operation, std::size_t trials_each) {
  const auto [workers, ranks] = GENERATE(table<std::size_t, std::size_t>(
      {{1, 1}, {1, 2}, {2, 2}, {3, 3}, {2, 5}, {7, 7}, {12, 12}, {7, 19}}));
  std::minstd_rand random(static_cast<unsigned>(100 * workers + ranks));
  std::vector<trial<T>> trials;
  while (trials.size() < trials_each) trials.emplace_back(ranks, math, random);

  runtime rt(machine(workers));
  for (const algorithm forced : algorithms) {
    constexpr std::array<std::size_t, 3> chunks = {0, 1000, 9000};
    const collective_options options{forced, chunks[random() % 3], random() % 4 == 0};
    std::atomic<const trial<T>*> failed = nullptr;
    const auto body = [&](rank& self) {
      std::minstd_rand own(static_cast<unsigned>(self.id() + 1));
      for (const trial<T>& each : trials) {
        if (self.id() < 3) dawdle(own);
        if (!each.passes(self, operation)) failed = &each;
      }
    };
    rt.run(ranks, body, {.collectives = options});
    INFO(ranks << " ranks on " << workers << " workers, algorithm " << static_cast<int>(forced)
               << ", chunk " << options.chunk_bytes);
    CHECK((failed == nullptr ? "" : failed.load()->name()) == "");
  }
}

// Of many magnitudes, so that the order of additions shows.
float any_float(std::minstd_rand& random) {
  return std::ldexp(static_cast<float>(random() % 2001) - 1000.5F,
                    static_cast<int>(random() % 24) - 16);
}

TEST_CASE("every algorithm brackets a user's operation in the fixed order") {
  const arithmetic<std::uint64_t> math{
      [](auto& random) { return random(); },
      [](const auto& all) { return in_fixed_order(all, bracket); }};
  check_trials(math, bracket, 120);
}

TEST_CASE("every algorithm gives a float sum the same bits") {
  check_trials<float>({any_float, [](const auto& all) { return in_fixed_order(all, sum); }}, sum,
                      60);
}

TEST_CASE("a narrow mean is rounded once") {
  const auto reduce = [](const std::vector<bfloat16>& all) {
    const float total = in_fixed_order(std::vector<float>(all.begin(), all.end()), sum);
    return bfloat16(total / static_cast<float>(all.size()));
  };
  check_trials<bfloat16>({[](auto& random) { return bfloat16(any_float(random)); }, reduce}, mean,
                         30);
}

TEST_CASE("a block format is summed as floats and gets a new scale") {
  const auto block_of = [](const auto& value_at) {
    std::array<float, 32> values{};
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = value_at(i);
    mxfp4 block{};
    encode(values, std::span(&block, 1));
    return block;
  };
  const auto make = [&](auto& random) { return block_of([&](auto) { return any_float(random); }); };
  const auto reduce = [&](const std::vector<mxfp4>& all) {
    return block_of([&](std::size_t i) {
      std::vector<float> column(all.size());
      std::ranges::transform(all, column.begin(), [i](const mxfp4& each) { return each[i]; });
      return in_fixed_order(column, sum);
    });
  };
  check_trials<mxfp4>({make, reduce}, sum, 8);
}

TEST_CASE("an exact sum is the true sum, rounded once") {
  // These floats span 35 bits, so doubles add them without error.
  const auto reduce = [](const std::vector<float>& all) {
    return static_cast<float>(std::accumulate(all.begin(), all.end(), 0.0));
  };
  check_trials<float>({any_float, reduce}, exact_sum, 30);
}

TEST_CASE("single values are reduced, broadcast and scanned") {
  runtime rt(machine(GENERATE(1U, 2U, 5U)));
  const std::size_t ranks = GENERATE(2U, 9U);
  std::atomic<std::size_t> right = 0;
  rt.run(ranks, [&](rank& self) {
    const std::size_t id = self.id();
    const double cancelling = id == 0 ? 1e100 : id + 1 == ranks ? -1e100 : 1;
    right += self.broadcast(10 * id, 1) == 10;
    right += self.scan(std::uint64_t{id}, bracket) == bracketed(id + 1);
    right += self.exclusive_scan(std::size_t{2}, 1, product) == std::size_t{1} << id;
    right += self.all_reduce(1U << id, bit_or) == (1U << ranks) - 1;
    right += self.all_reduce(static_cast<double>(2 * id), mean) == static_cast<double>(ranks - 1);
    right += self.all_reduce(cancelling, exact_sum) == static_cast<double>(ranks - 2);
    right += self.broadcast(std::array{id, id}, 0) == std::array<std::size_t, 2>{};
  });
  CHECK(right == 7 * ranks);
}

TEST_CASE("arrays are reduced item by item, unless the operation takes them whole") {
  using pair = std::array<int, 2>;
  runtime rt({.workers = 2});
  std::vector<pair> results;
  rt.run(2, [&](rank& self) {
    const pair own = self.id() == 0 ? pair{1, 8} : pair{4, 2};
    int plain[] = {own[0], own[1]};
    pair at_root = own;
    pair later = own;
    self.all_reduce(plain, sum);
    self.reduce(at_root, product, 1);
    self.async().all_reduce(later, max).wait();
    const std::vector all = {pair{plain[0], plain[1]},
                             at_root,
                             later,
                             self.all_reduce(own, min),
                             self.scan(own, sum),
                             self.all_reduce(own, std::ranges::min)};
    if (self.id() == 1) results = all;
  });
  CHECK(results == std::vector<pair>{{5, 10}, {4, 16}, {4, 8}, {1, 2}, {5, 10}, {1, 8}});
}

TEST_CASE("counts can be written in braces") {
  runtime rt({.workers = 2});
  std::array<std::vector<int>, 2> all;
  rt.run(2, [&](rank& self) {
    const std::vector<int> own(3 * self.id(), 7);
    all[self.id()].resize(3);
    self.all_gather(own, all[self.id()], {0, 3});
  });
  CHECK(all[0] == std::vector{7, 7, 7});
}

TEST_CASE("a float16 mean neither overflows nor underflows, and a sum saturates if asked") {
  runtime rt({.workers = 2});
  std::array<float, 4> results{};
  rt.run(GENERATE(2U, 64U), [&](rank& self) {
    std::vector values{float16(60000), float16::from_bits(1)};
    self.all_reduce(values, mean);
    const float overflowed = self.all_reduce(float16(60000), sum);
    const float saturated = self.all_reduce(float16(60000), saturating(sum));
    if (self.id() == 1) results = {values[0], values[1], overflowed, saturated};
  });
  CHECK(results == std::array{60000.F, 0x1p-24F, std::numeric_limits<float>::infinity(), 65504.F});
}

TEST_CASE("min and max keep a NaN, whoever holds it") {
  runtime rt({.workers = 2});
  const std::size_t ranks = GENERATE(2U, 5U);
  std::atomic<std::size_t> nans = 0;
  rt.run(ranks, [&](rank& self) {
    std::vector<double> least(37 * ranks, 1);
    for (const std::size_t i : self.block(least.size())) least[i] = NAN;
    std::vector<float8_e5m2> most(least.size());
    for (std::size_t i = 0; i < most.size(); ++i)
      most[i] = float8_e5m2(static_cast<float>(least[i]));
    self.all_reduce(least, min);
    self.all_reduce(most, max);
    for (std::size_t i = 0; i < most.size(); ++i)
      nans += std::isnan(least[i]) && std::isnan(+most[i]);
  });
  CHECK(nans == 37 * ranks * ranks);
}

}  // namespace
}  // namespace lockstep::test
