#include <algorithm>
#include <atomic>
#include <vector>

#include <lockstep/graph/cdlp.hpp>
#include <lockstep/graph/communities.hpp>
#include <lockstep/graph/pagerank.hpp>
#include <lockstep/recovery.hpp>

#include "samples.hpp"
#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::test {
namespace {

/// Stops after every step, and resumes on another number of workers. `run(rt, guard)` gives the
/// values and one more figure of a result.
template <class Run>
void check_resuming(Run run) {
  runtime one({.workers = 1});
  runtime three({.workers = 3});
  const auto expected = run(one, nullptr);

  const scratch_folder folder;
  const std::atomic<bool> always = true;
  for (std::uint64_t attempt = 1;; ++attempt) {
    runtime& rt = attempt % 2 == 0 ? one : three;
    recovery guard(rt, {.folder = folder.path(), .resume = true, .stop = &always});
    const auto found = run(rt, &guard);
    REQUIRE(guard.step() == attempt);
    if (guard.has_stopped()) continue;
    CHECK(attempt > 3);
    CHECK(found == expected);
    return;
  }
}

template <class T>
std::pair<std::vector<T>, std::size_t> outcome_of(const numa_array<T>& values, std::size_t figure) {
  return {{values.begin(), values.end()}, figure};
}

graph::csr_graph resumable_graph(std::uint64_t seed) {
  runtime rt({.workers = 1});
  return with_weights(random_sample(seed, 900, 1500, graph::direction::directed), 1).build(rt);
}

TEST_CASE("iterative algorithms resume after any step, to the same bits") {
  const graph::csr_graph input = resumable_graph(1);
  check_resuming([&](runtime& rt, recovery* guard) {
    const auto found = graph::pagerank(rt, input, {.damping = 0.4, .guard = guard});
    return outcome_of(found.values, found.supersteps);
  });
  check_resuming([&](runtime& rt, recovery* guard) {
    const auto found = graph::cdlp(rt, input, {.guard = guard});
    return outcome_of(found.labels, found.supersteps);
  });
  for (const auto detect : {graph::louvain, graph::leiden}) {
    check_resuming([&](runtime& rt, recovery* guard) {
      const auto found = detect(rt, input, {.iterations = 2, .guard = guard});
      return outcome_of(found.labels, found.levels);
    });
  }
}

TEST_CASE("a checkpoint of another graph, algorithm or setting is refused") {
  runtime rt({.workers = 1});
  const scratch_folder folder;
  const auto with_guard = [&](auto run) {
    recovery guard(rt, {.folder = folder.path(), .resume = true, .every_steps = 2});
    run(&guard);
  };
  const auto rank = [&](std::uint64_t seed, double damping) {
    with_guard([&](recovery* guard) {
      graph::pagerank(rt, resumable_graph(seed),
                      {.damping = damping, .iterations = 3, .guard = guard});
    });
  };
  rank(1, 0.85);
  CHECK_THROWS_WITH(rank(2, 0.85), says("the graph's"));
  CHECK_THROWS_WITH(rank(1, 0.9), says("the damping"));
  CHECK_THROWS_WITH(
      with_guard([&](recovery* guard) { graph::cdlp(rt, resumable_graph(1), {.guard = guard}); }),
      says("the algorithm"));
  CHECK_NOTHROW(rank(1, 0.85));
}

}  // namespace
}  // namespace lockstep::test
