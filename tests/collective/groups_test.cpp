// Groups and asynchronous calls: ranks that are in several series of collectives at once.

#include <atomic>
#include <latch>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <vector>

#include <lockstep/runtime.hpp>

#include "collective/trials.hpp"
#include "support/bracketing.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

runtime_options two_nodes(std::size_t workers) {
  return {.workers = workers, .topology = topology::synthetic("pack:2 numa:1 l3:1 core:3 pu:1")};
}

TEST_CASE("rows and columns of a grid each have their own collectives") {
  runtime rt(two_nodes(GENERATE(1U, 2U, 5U, 6U)));
  const std::size_t width = GENERATE(2U, 3U);
  const std::size_t height = GENERATE(2U, 5U);
  const arithmetic<std::uint64_t> math{
      [](auto& random) { return random(); },
      [](const auto& all) { return in_fixed_order(all, bracket); }};
  std::minstd_rand random(5);
  std::vector<trial<std::uint64_t>> across;
  std::vector<trial<std::uint64_t>> down;
  while (across.size() < 30) {
    across.emplace_back(width, math, random);
    down.emplace_back(height, math, random);
  }

  std::atomic<int> wrong = 0;
  rt.run(width * height, [&](rank& self) {
    group row = self.split(-static_cast<std::int64_t>(self.id() / width));
    group column = self.split(static_cast<std::int64_t>(self.id() % width));
    wrong += row.id() != self.id() % width || column.rank_of(1) != width + row.id();
    for (std::size_t i = 0; i < across.size(); ++i) {
      wrong += !across[i].passes(row, bracket) || !down[i].passes(column, bracket);
      wrong += column.all_reduce(std::uint64_t{column.id()}, bracket) != bracketed(height);
      if (i % 7 == 0) self.sync();
    }
    group pair = column.split(static_cast<std::int64_t>(column.id() / 2));
    wrong += pair.broadcast(self.id(), 0) != column.rank_of(column.id() / 2 * 2);
  });
  CHECK(wrong == 0);
}

TEST_CASE("one group goes on while another is held up") {
  runtime rt({.workers = GENERATE(1U, 2U, 4U)});
  std::atomic<int> finished = 0;
  rt.run(4, [&](rank& self) {
    group half = self.split(static_cast<std::int64_t>(self.id() % 2));
    while (self.id() == 0 && finished < 2) self.yield();
    for (int i = 0; i < 100; ++i) half.barrier();
    ++finished;
  });
  CHECK(finished == 4);
}

TEST_CASE("ranks split by their workers' NUMA nodes") {
  runtime rt(two_nodes(5));
  std::vector<std::size_t> firsts(10);
  rt.run(10, [&](rank& self) { firsts[self.id()] = self.split_by_numa().rank_of(0); });
  CHECK(firsts == std::vector<std::size_t>{0, 0, 0, 0, 0, 0, 6, 6, 6, 6});
}

TEST_CASE("ranks that wait for each other in different series get an error") {
  runtime rt({.workers = GENERATE(1U, 2U, 4U)});
  const auto leaves_its_group = [](rank& self) {
    group half = self.split(static_cast<std::int64_t>(self.id() % 2));
    if (self.id() != 3) half.barrier();
  };
  CHECK_THROWS_WITH(rt.run(4, leaves_its_group),
                    says("waiting for each other") && says("3 returned") &&
                        says("rank 1 called barrier") && says("in the group of ranks 1, 3"));

  const auto blocks_alone = [](rank& self) {
    std::vector<int> values(3);
    self.id() == 2 ? self.all_reduce(values, sum) : self.async().all_reduce(values, sum).wait();
  };
  CHECK_THROWS_WITH(rt.run(4, blocks_alone),
                    says("rank 2 called all_reduce") && says("waited for asynchronous call 1"));
}

TEST_CASE("polling for a call that a rank has returned without starting gives an error") {
  runtime rt({.workers = GENERATE(1U, 3U)});
  const auto body = [](rank& self) {
    if (self.id() == 1) return;
    std::vector<int> values(3);
    pending work = self.async().all_reduce(values, sum);
    while (!work.test()) continue;
  };
  CHECK_THROWS_WITH(rt.run(3, body),
                    says("rank 1 returned") && says("asynchronously called all_reduce of 3 int"));
}

TEST_CASE("a failure in one group unwinds the ranks of the others") {
  runtime rt({.workers = GENERATE(1U, 2U, 6U)});
  const bool throws = GENERATE(false, true);
  std::atomic<int> unwound = 0;
  const auto body = [&](rank& self) {
    const auto for_ever = [&] {
      group third = self.split(static_cast<std::int64_t>(self.id() % 3));
      std::vector<int> values(1000);
      for (int i = 0;; ++i) {
        const pending work = third.async().all_reduce(values, sum);
        if (self.id() == 4 && i == 5) throws ? throw std::domain_error("mine") : third.scan(1, sum);
        third.barrier();
      }
    };
    try {
      for_ever();
    } catch (...) {
      ++unwound;
      throw;
    }
  };
  CHECK_THROWS_WITH(rt.run(6, body), says(throws ? "mine" : "disagree in the group of ranks 1, 4"));
  CHECK(unwound == 6);
}

TEST_CASE("a stall in a group names the rank that the others wait for") {
  std::latch reported(1);
  std::once_flag once;
  std::atomic<bool> is_split = false;
  stall seen;
  const auto handler = [&](const stall& found) {
    if (!is_split || found.missing.size() != 1) return;
    std::call_once(once, [&] { seen = found, reported.count_down(); });
  };
  runtime rt({.workers = 4, .stall = {std::chrono::milliseconds(20), handler}});
  rt.run([&](rank& self) {
    group half = self.split(static_cast<std::int64_t>(self.id() % 2));
    if (self.id() == 2) is_split = true, reported.wait();
    half.barrier();
  });
  CHECK(seen.missing == std::vector<std::size_t>{2});
  CHECK_THAT(seen.message, says("rank 0 called barrier") && says("group of ranks 0, 2"));
}

TEST_CASE("many asynchronous calls can be under way, and be waited for in any order") {
  runtime rt({.workers = GENERATE(1U, 2U, 3U)});
  const bool progress_worker = GENERATE(false, true);
  std::atomic<int> wrong = 0;
  const auto body = [&](rank& self) {
    std::vector<std::vector<int>> buckets;
    std::vector<pending> work;
    buckets.reserve(100);
    for (int i = 0; i < 100; ++i) {
      const auto add_more = [i](int a, int b) { return a + b + i; };
      work.push_back(self.async().all_reduce(buckets.emplace_back(30 * i + 1, 1), add_more));
      if (i % 40 == 0) self.sync();
    }
    for (std::size_t i = work.size(); i-- > 0;) {
      if (self.id() == 0) work[i].wait();
      if (self.id() == 1) work[i] = {};
      while (!work[i].test()) continue;
      wrong += buckets[i] != std::vector(30 * i + 1, 3 + 2 * static_cast<int>(i));
    }
  };
  rt.run(3, body, {.collectives = {.chunk_bytes = 2048, .progress_worker = progress_worker}});
  CHECK(wrong == 0);
}

TEST_CASE("a waiting worker, or the progress worker, does the work while a rank computes") {
  const bool progress_worker = GENERATE(false, true);
  runtime rt({.workers = progress_worker ? 3U : 2U});
  std::atomic<int> additions = 0;
  std::atomic<int> saw_it_done = 0;
  const auto body = [&](rank& self) {
    std::vector<int> values(5000);
    pending work = self.async().all_reduce(values, [&](int a, int) { return ++additions, a; });
    if (progress_worker || self.id() == 0)
      saw_it_done += eventually([&] { return additions == 5000; });
    self.sync();
    work.wait();
  };
  rt.run(body, {.collectives = {.progress_worker = progress_worker}});
  CHECK(saw_it_done == (progress_worker ? 2 : 1));
}

TEST_CASE("a handle that outlives its run, or a group that was moved from, gives an error") {
  runtime rt({.workers = 2});
  std::vector<int> values(1);
  pending escaped;
  rt.run([&](rank& self) {
    if (self.id() == 0) escaped = self.async().all_reduce(values, sum);
  });
  CHECK_THROWS_WITH(escaped.wait(), says("had not finished when its run ended"));

  const auto body = [](rank& self) {
    group first = self.split(0);
    const group second = std::move(first);
    first.barrier();  // NOLINT(bugprone-use-after-move)
  };
  CHECK_THROWS_WITH(rt.run(body), says("moved from"));
  CHECK_THROWS_WITH(rt.run([](rank& self) { self.rank_of(2); }), says("no member 2"));
}

TEST_CASE("a group from an earlier run gives an error") {
  runtime rt({.workers = 2});
  std::vector<std::optional<group>> kept(2);
  rt.run(2, [&](rank& self) { kept[self.id()] = self.split(0); });
  CHECK_THROWS_WITH(rt.run(2, [&](rank& self) { kept[self.id()].value().barrier(); }),
                    says("used a group after its run had ended"));
}

}  // namespace
}  // namespace lockstep::test
