#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>
#include <set>
#include <stdexcept>

#include <lockstep/lockstep.hpp>

#include "support/bracketing.hpp"
#include "support/catch.hpp"
#include "support/machines.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

runtime_options each_pool() {
  return GENERATE(runtime_options{.workers = 1}, runtime_options{.workers = 2},
                  runtime_options{.workers = 3}, runtime_options{.workers = 8},
                  runtime_options{.workers = 23, .topology = odd_server()});
}

// The chunks in the order in which they combine, by a reduction whose value is not plain data.
std::vector<range> chunks_of(runtime& rt, std::size_t n, const chunking& rule) {
  const auto append = [](std::vector<range> left, const std::vector<range>& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
  };
  return rt.reduce(n, std::vector<range>(), append, [](range r) { return std::vector{r}; }, rule);
}

bool tile(const std::vector<range>& chunks, std::size_t n) {
  std::size_t next = 0;
  for (const range each : chunks) {
    if (each.empty() || std::exchange(next, each.stop()) != each.start()) return false;
  }
  return next == n;
}

}  // namespace

TEST_CASE("chunks tile the range, the same way on any workers") {
  runtime one({.workers = 1});
  runtime rt(each_pool());
  const auto squares = [](std::size_t i) { return std::uint64_t{i} * i + 7; };
  const auto free = [](std::size_t) { return std::uint64_t{0}; };
  for (const std::size_t n : {0U, 1U, 2U, 63U, 65U, 1000U, 4097U, 70'001U, 3'000'001U}) {
    for (const chunking& rule :
         {chunking{}, chunking{.grain = 1 + n / 777}, chunking{.grain = SIZE_MAX},
          chunking{.cost_before = squares}, chunking{.cost_before = free}}) {
      CAPTURE(rt.workers(), n, rule.grain, bool(rule.cost_before));
      const auto chunks = chunks_of(rt, n, rule);
      REQUIRE(tile(chunks, n));
      REQUIRE(chunks == chunks_of(one, n, rule));
    }
  }
}

TEST_CASE("a cost function evens out chunks") {
  runtime rt({.workers = 2});
  const auto one_hub = [](std::size_t i) { return std::uint64_t{i} + (i > 10 ? 100 : 0); };
  CHECK(chunks_of(rt, 50, {.grain = 25, .cost_before = one_hub}) ==
        std::vector{range(0, 11), range(11, 25), range(25, 50)});
  CHECK(chunks_of(rt, 5, {.grain = 2}) == std::vector{range(0, 2), range(2, 4), range(4, 5)});
  CHECK_THROWS_WITH(chunks_of(rt, 5, {.cost_before = [](std::size_t i) { return 9 - i; }}),
                    says("decrease"));
  CHECK_THROWS_WITH(chunks_of(rt, static_cast<std::size_t>(-3), {}), says("negative: -3"));
}

TEST_CASE("a loop may be longer than 2^32") {
  runtime rt({.workers = 3});
  constexpr std::size_t n = (std::size_t{1} << 60) + 12'345;
  CHECK(rt.reduce(n, 0, sum, [](range r) { return r.size(); }) == n);
}

// A node that runs evenly gets larger lots and one that dawdles gets robbed, so the same node is
// divided in many ways here.
TEST_CASE("reduce keeps the fixed order, whoever runs each chunk") {
  runtime rt(each_pool());
  for (const std::size_t chunks : {1U, 2U, 3U, 31U, 64U, 100U, 1024U, 5003U}) {
    CAPTURE(rt.workers(), chunks);
    std::size_t run = 0;
    superstep step(rt);
    const auto index = [&](range r) {
      if (run % 10 == 9 && r.start() == run * 7 % chunks) std::this_thread::yield();
      return std::uint64_t{r.start()};
    };
    const auto total = step.reduce("order", chunks, 0, bracket, index, {.grain = 1});
    const std::uint64_t expected = bracketed(chunks);
    step.run_until([&] { return total.value() != expected || ++run == 40; }, 40);
    REQUIRE(run == 40);
  }
}

TEST_CASE("loops in quick succession visit each index once") {
  runtime rt(each_pool());
  std::minstd_rand random(1);
  std::vector<int> visits(300);
  std::vector<int> expected(300);
  for (int loop = 0; loop < (rt.workers() <= 2 ? 20'000 : 500); ++loop) {
    const std::size_t n = random() % visits.size();
    rt.for_each(n,
                [&](range r) {
                  for (const std::size_t i : r) ++visits[i];
                },
                {.grain = random() % 100});
    for (std::size_t i = 0; i < n; ++i) ++expected[i];
  }
  CHECK(visits == expected);
}

TEST_CASE("a worker that is held up has its chunks stolen") {
  runtime rt({.workers = 2});
  const std::size_t held = GENERATE(0U, 32U);
  std::atomic<std::size_t> finished = 0;
  bool were_stolen = false;
  rt.for_each(64, [&](range r) {
    if (r.start() == held) were_stolen = eventually([&] { return finished == 63; });
    ++finished;
  });
  CHECK(were_stolen);
}

TEST_CASE("a failed reduction leaks nothing, and the runtime goes on") {
  runtime rt(each_pool());
  const auto token = std::make_shared<int>();
  const auto keep_left = [](std::shared_ptr<int> left, const std::shared_ptr<int>&) {
    return left;
  };
  const auto refuse = [](const auto&, const auto&) -> std::shared_ptr<int> {
    throw std::range_error("");
  };
  for (const std::size_t bad : {0U, 250U, 499U}) {
    const auto body = [&](range r) {
      return r.contains(bad) ? throw std::domain_error("") : token;
    };
    CHECK_THROWS_AS(rt.reduce(500, nullptr, keep_left, body), std::domain_error);
  }
  CHECK_THROWS_AS(rt.reduce(500, nullptr, refuse, [&](range) { return std::shared_ptr(token); }),
                  std::range_error);
  CHECK(token.use_count() == 1);
  CHECK(rt.reduce(500, 0, sum, [](range r) { return r.size(); }) == 500);
}

TEST_CASE("the result has the body's type, and is the identity for no indexes") {
  runtime rt({.workers = 2});
  CHECK(rt.reduce(4, 0, sum, [](range) { return 0.25; }) == 1.0);
  CHECK(rt.reduce(0, 99, min, [](range) { return 1; }) == 99);
}

TEST_CASE("an array starts as zeros, whatever its size and placement") {
  runtime rt(each_pool());
  for (const auto pages :
       {page_placement::by_owner, page_placement::interleaved, page_placement::on_demand}) {
    for (const std::size_t n : {0U, 1U, 5000U, 600'001U}) {
      numa_array<std::uint64_t> made(rt, n, {.pages = pages});
      numa_array<std::uint64_t> array;
      array = std::move(made);
      const std::span view(array);
      REQUIRE(view.size() == n);
      REQUIRE(std::ranges::all_of(view, [](std::uint64_t each) { return each == 0; }));
      std::iota(array.begin(), array.end(), 0);
      REQUIRE(std::accumulate(view.begin(), view.end(), std::size_t{0}) == n * (n - 1) / 2);
    }
  }
  CHECK_THROWS_WITH(numa_array<double>(rt, SIZE_MAX / 4), says("larger than any memory"));
  CHECK_THROWS_WITH(numa_array<char>(rt, std::size_t{1} << 60), says("cannot allocate"));
}

TEST_CASE("an array's pages are first touched by the workers that a loop starts there") {
  runtime rt({.workers = 3});
  const chunking rule = GENERATE(chunking{}, chunking{.grain = 7},
                                 chunking{.cost_before = [](std::size_t i) { return i * i; }});
  constexpr std::size_t n = 10'000;
  using starts = std::set<std::pair<std::thread::id, std::size_t>>;
  std::mutex mutex;
  starts touched;
  detail::runtime_access::at_home(rt, n, rule, [&](range own) {
    const std::lock_guard lock(mutex);
    touched.emplace(std::this_thread::get_id(), own.start());
  });

  // No worker leaves its first chunk until all have begun, so none is stolen.
  starts begun;
  const auto all_have_begun = [&] {
    const std::lock_guard lock(mutex);
    return begun.size() == 3;
  };
  rt.for_each(
      n,
      [&](range r) {
        if (all_have_begun()) return;
        {
          const std::lock_guard lock(mutex);
          begun.emplace(std::this_thread::get_id(), r.start());
        }
        eventually(all_have_begun);
      },
      rule);
  CHECK(begun == touched);
}

TEST_CASE("a stop scope cancels its own thread's loops and supersteps") {
  runtime rt({.workers = 2});
  std::stop_source source;
  std::atomic<std::size_t> done = 0;
  const auto count = [&](range r) { done += r.size(); };
  superstep step(rt);
  step.for_each("count", 100, count);
  {
    const stop_scope scope(source.get_token());
    rt.run(3, [&](rank& self) {
      source.request_stop();
      self.barrier();
    });
    CHECK_THROWS_AS(rt.for_each(100, count), cancelled);
    CHECK_THROWS_AS(step.run(), cancelled);
    CHECK(done == 0);

    std::jthread([&] { rt.for_each(100, count); }).join();
    const stop_scope shelter({});
    step.run();
  }
  rt.for_each(100, count);
  CHECK(done == 300);
}

}  // namespace lockstep::test
