// A service with threads and oneTBB work of its own, which allows oneTBB no threads.

#include <atomic>
#include <thread>
#include <vector>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>

#include <lockstep/lockstep.hpp>

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 1);
  lockstep::runtime rt({.workers = 3});
  std::atomic<int> total = 0;
  const auto serve = [&](int) {
    lockstep::superstep step(rt);
    step.task("theirs", [&] { tbb::parallel_for(0, 7, [&](int) { ++total; }); });
    step.for_each("ours", 10, [&](lockstep::range r) { total += static_cast<int>(r.size()); });
    step.run();
    rt.run([&](lockstep::rank& self) { total += self.all_reduce(1, lockstep::max); });
  };
  {
    std::vector<std::jthread> threads(4);
    for (auto& thread : threads) thread = std::jthread([&] { tbb::parallel_for(0, 25, serve); });
  }
  return total == 4 * 25 * 20 ? 0 : 1;
}
