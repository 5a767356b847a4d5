// Collectives on long buffers and large machines.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

#include <malloc.h>

#include <lockstep/runtime.hpp>

#include "collective/algorithms.hpp"
#include "collective/trials.hpp"
#include "support/bracketing.hpp"
#include "support/catch.hpp"
#include "support/machines.hpp"

namespace lockstep::test {
namespace {

using algorithm = collective_algorithm;

std::uint8_t pattern_at(std::size_t index, std::size_t id) {
  return static_cast<std::uint8_t>((index ^ index >> 13 ^ index >> 29) * (2 * id + 1));
}

// Returns how many bytes came out wrong.
std::size_t exchange_bytes(runtime& rt, std::size_t count, const collective_options& options) {
  std::atomic<std::size_t> wrong = 0;
  const auto body = [&](rank& self) {
    std::vector<std::uint8_t> in(count);
    std::vector<std::uint8_t> out(count);
    const auto check = [&](auto expected_at) {
      std::size_t misses = 0;
      for (std::size_t i = 0; i < count; ++i) misses += out[i] != std::uint8_t(expected_at(i));
      wrong += misses;
    };
    for (std::size_t i = 0; i < count; ++i) in[i] = pattern_at(i, self.id());
    self.all_reduce(in, out, sum);
    check([](std::size_t i) { return pattern_at(i, 0) + pattern_at(i, 1); });
    self.async().scan(in, out, bit_xor).wait();
    check([&](std::size_t i) { return pattern_at(i, 0) ^ (self.id() * pattern_at(i, 1)); });
    const std::size_t counts[] = {count - 5, 5};
    self.all_gather(std::span(in).first(counts[self.id()]), out, counts);
    check([&](std::size_t i) {
      return i < counts[0] ? pattern_at(i, 0) : pattern_at(i - counts[0], 1);
    });
    out = in;
    self.broadcast(out, 1);
    check([](std::size_t i) { return pattern_at(i, 1); });
  };
  rt.run(2, body, {.collectives = options});
  return wrong;
}

TEST_CASE("buffers that are long enough to be streamed") {
  runtime rt({.workers = 2});
  const algorithm forced = GENERATE(algorithm::sliced, algorithm::hierarchical);
  CHECK(exchange_bytes(rt, (std::size_t{16} << 20) + 3, {forced}) == 0);
}

TEST_CASE("more than 2^32 items, in 17 GiB", "[.][huge]") {
  runtime rt({.workers = 2});
  CHECK(exchange_bytes(rt, (std::size_t{1} << 32) + 77, {}) == 0);
}

#if !defined(LOCKSTEP_TEST_SANITIZED) && defined(__GLIBC__)
TEST_CASE("scratch memory does not grow with the message") {
  const auto in_use = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  runtime rt({.workers = 4, .topology = topology::synthetic("pack:2 numa:1 core:2 pu:1")});
  const algorithm forced =
      GENERATE(algorithm::staged, algorithm::tree, algorithm::sliced, algorithm::hierarchical);
  std::size_t growth = 0;
  const auto body = [&](rank& self) {
    std::vector<float> values(std::size_t{4} << 20);
    self.barrier();
    const std::size_t before = in_use();
    self.barrier();
    self.all_reduce(values, sum);
    self.all_reduce(values, exact_sum);
    self.async().scan(values, sum).wait();
    self.barrier();
    if (self.id() == 0) growth = in_use() - before;
    self.barrier();
  };
  rt.run(body, {.collectives = {forced, 64 << 10}});
  CHECK(growth < std::size_t{2} << 20);
}
#endif

TEST_CASE("large machines give the same bits") {
  const auto machine = GENERATE(big_server, odd_server);
  runtime rt({.topology = machine()});
  const std::size_t ranks = rt.workers() + 9;
  const arithmetic<std::uint64_t> math{
      [](auto& random) { return random(); },
      [](const auto& all) { return in_fixed_order(all, bracket); }};
  std::minstd_rand random(3);
  std::vector<trial<std::uint64_t>> trials;
  while (trials.size() < 25) trials.emplace_back(ranks, math, random);
  std::atomic<int> failures = 0;
  rt.run(ranks, [&](rank& self) {
    for (const auto& each : trials) failures += each.passes(self, bracket) ? 0 : 1;
  });
  CHECK(failures == 0);
}

TEST_CASE("the algorithm is picked by size and topology") {
  const layout places(big_server());
  const auto pick = [&](const std::vector<std::size_t>& workers, std::size_t items,
                        algorithm forced = algorithm::automatic) {
    const detail::terms agreed{
        .call = &detail::reduction_call<pattern::all_reduce, float, detail::sum_operation>,
        .items = items};
    return detail::choose_algorithm(agreed, {places, workers}, {forced, 1 << 16});
  };
  CHECK(pick({0, 1}, 2) == algorithm::staged);
  CHECK(pick({0, 1, 2}, 2) == algorithm::tree);
  CHECK(pick({0, 0, 0}, 2) == algorithm::sliced);
  CHECK(pick({0, 1, 2}, 100'000) == algorithm::sliced);
  CHECK(pick({0, 64}, 100'000) == algorithm::sliced);
  CHECK(pick({0, 1, 64}, 100'000) == algorithm::hierarchical);
  CHECK(pick({0, 1}, 100'000, algorithm::tree) == algorithm::tree);
  CHECK(pick({0, 1}, 100'000, algorithm::staged) == algorithm::sliced);
}

}  // namespace
}  // namespace lockstep::test
