// A runtime among other threads, other runtimes and a host's own oneTBB work.

#include <atomic>
#include <mutex>
#include <set>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task.h>
#include <oneapi/tbb/task_group.h>

#include <lockstep/lockstep.hpp>

#include "support/catch.hpp"
#include "support/threads.hpp"

namespace lockstep::test {
namespace {

// Uses the runtime in every way, and says whether all the answers were right.
bool exercise(runtime& rt) {
  const auto size = [](range r) { return r.size(); };
  superstep step(rt);
  const auto a = step.reduce("a", 300, 0, sum, size);
  const auto b = step.reduce("b", 200, 0, sum, size);
  step.run();
  std::atomic<std::size_t> ranks = 0;
  rt.run([&](rank& self) { ranks = self.all_reduce(std::size_t{1}, sum); });
  return a.value() + b.value() == rt.reduce(500, 0, sum, size) && ranks == rt.workers();
}

std::vector<pid_t> threads_of(runtime& rt) {
  std::vector<pid_t> threads(rt.workers());
  rt.run([&](rank& self) { threads[self.id()] = gettid(); });
  return threads;
}

}  // namespace

TEST_CASE("an idle runtime's threads sleep, and wake for the next call") {
  runtime rt({.workers = GENERATE(2U, 5U)});
  for (int round = 0; round < 3; ++round) {
    CHECK(exercise(rt));
    for (const pid_t thread : threads_of(rt)) {
      if (thread != gettid()) CHECK(eventually([&] { return is_asleep(thread); }));
    }
  }
}

TEST_CASE("a user's oneTBB loop in a task runs on the runtime's workers, and no thread starts") {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, GENERATE(1U, 8U));
  runtime rt({.workers = 3});
  const auto workers = threads_of(rt);
  const std::size_t threads_before = thread_count();

  std::mutex mutex;
  std::set<pid_t> seen;
  const auto count_seen = [&](pid_t thread) {
    const std::lock_guard lock(mutex);
    seen.insert(thread);
    return seen.size();
  };
  superstep step(rt);
  step.task("theirs", [&] {
    tbb::parallel_for(0, 64, [&](int) { eventually([&] { return count_seen(gettid()) >= 3; }); });
  });
  step.run();
  CHECK(seen == std::set(workers.begin(), workers.end()));
  CHECK(exercise(rt));
  CHECK(thread_count() <= threads_before);
}

TEST_CASE("several threads call one runtime and one superstep") {
  runtime rt({.workers = 2});
  int runs = 0;
  superstep shared(rt);
  shared.task("count", [&] { ++runs; });
  shared.for_each("beside", 10, [](range) {});
  std::atomic<int> right = 0;
  on_threads(4, [&](std::size_t) {
    for (int i = 0; i < 50; ++i) {
      right += exercise(rt);
      shared.run();
    }
  });
  CHECK(right == 200);
  CHECK(runs == 200);
}

TEST_CASE("a host's oneTBB tasks call a runtime") {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, GENERATE(1U, 4U));
  runtime rt({.workers = 3});
  std::atomic<int> right = 0;
  tbb::parallel_for(0, 40, [&](int) { right += exercise(rt); });
  CHECK(right == 40);

  // Cancelling the host's work must not cut Lockstep's short.
  tbb::task_group host;
  host.run_and_wait([&] {
    host.cancel();
    right += exercise(rt);
  });
  CHECK(right == 41);
}

TEST_CASE("a task that cancels its flow graph through oneTBB gets an error, not half a run") {
  runtime rt({.workers = 2});
  bool cancels = true;
  int finished = 0;
  superstep step(rt);
  const node first = step.task("first", [&] {
    if (cancels) tbb::task::current_context()->cancel_group_execution();
  });
  step.task("second", [&] { ++finished; }).after(first);
  step.task("beside", [] {});
  CHECK_THROWS_AS(step.run(), cancelled);
  cancels = false;
  step.run();
  CHECK(finished == 1);
}

TEST_CASE("a loop nested in a user's oneTBB loop does not re-enter that loop's body") {
  runtime rt({.workers = 3});
  std::atomic<int> re_entries = 0;
  superstep step(rt);
  step.task("theirs", [&] {
    tbb::parallel_for(0, 64, [&](int) {
      thread_local bool is_inside = false;
      re_entries += std::exchange(is_inside, true);
      rt.for_each(3, [](range r) {
        std::this_thread::sleep_for(std::chrono::microseconds(100 * r.start()));
      });
      is_inside = false;
    });
  });
  step.run_until([] { return false; }, 20);
  CHECK(re_entries == 0);
}

TEST_CASE("runtimes that call each other do not deadlock") {
  runtime first({.workers = 2});
  runtime second({.workers = 3});
  const auto through = [](runtime& a, runtime& b) {
    return a.reduce(4, 0, sum, [&](range) {
      return b.reduce(4, 0, sum,
                      [&](range) { return a.reduce(9, 0, sum, [](range r) { return r.size(); }); });
    });
  };
  std::atomic<int> right = 0;
  on_threads(2, [&](std::size_t index) {
    for (int i = 0; i < 100; ++i)
      right += (index == 0 ? through(first, second) : through(second, first)) == 144;
  });
  CHECK(right == 200);
}

TEST_CASE("runtimes come and go without leaving threads") {
  const std::size_t before = thread_count();
  for (std::size_t i = 0; i < 30; ++i) {
    runtime rt({.workers = 1 + i % 4});
    if (i % 2 == 0) REQUIRE(exercise(rt));
  }
  CHECK(eventually([&] { return thread_count() <= before; }));
}

}  // namespace lockstep::test
