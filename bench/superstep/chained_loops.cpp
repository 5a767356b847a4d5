#include <algorithm>
#include <optional>
#include <stdexcept>
#include <thread>

#include <fmt/core.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_scheduler_observer.h>

#include <lockstep/lockstep.hpp>

#include "harness/busy_work.hpp"
#include "harness/openmp_team.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

constexpr std::size_t extent = 1024;
constexpr int warm_up = 100;
constexpr int repeats = 400;

// The second loop reads what the first wrote, and each index costs the same.
class workload {
 public:
  explicit workload(double seconds) : steps_(seconds > 0 ? steps_for(seconds) : 0) {}

  void first(range r) {
    spend(r);
    for (const std::size_t i : r) ++counts_[i];
  }
  void second(range r) {
    spend(r);
    for (const std::size_t i : r) copies_[i] = counts_[i];
  }

  template <class Step>
  double time(const Step& step) {
    for (int i = 0; i < warm_up; ++i) step();
    const double seconds = seconds_for([&] {
      for (int i = 0; i < repeats; ++i) step();
    });
    if (std::ranges::count(copies_, warm_up + repeats) != extent) {
      throw std::runtime_error("a loop missed an index");
    }
    return seconds / repeats;
  }

 private:
  void spend(range r) const { busy_work(steps_ * r.stop() / extent - steps_ * r.start() / extent); }

  std::uint64_t steps_;
  alignas(128) std::array<int, extent> counts_{};
  alignas(128) std::array<int, extent> copies_{};
};

// An unordered third node makes the two loops part of a flow graph.
double with_graph(double seconds, bool has_side_branch) {
  workload work(seconds);
  runtime rt;
  superstep step(rt);
  const node first = step.for_each("first", extent, [&](range r) { work.first(r); });
  step.for_each("second", extent, [&](range r) { work.second(r); }).after(first);
  if (has_side_branch) step.task("beside", [] {});
  return work.time([&] { step.run(); });
}

double with_one_shots(double seconds) {
  workload work(seconds);
  runtime rt;
  return work.time([&] {
    rt.for_each(extent, [&](range r) { work.first(r); });
    rt.for_each(extent, [&](range r) { work.second(r); });
  });
}

class pinning_observer : public tbb::task_scheduler_observer {
 public:
  explicit pinning_observer(tbb::task_arena& arena) : task_scheduler_observer(arena) {
    observe(true);
  }
  ~pinning_observer() override { observe(false); }

  void on_scheduler_entry(bool) override {
    pin().emplace(static_cast<std::size_t>(tbb::this_task_arena::current_thread_index()));
  }
  void on_scheduler_exit(bool) override { pin().reset(); }

 private:
  static std::optional<core_pin>& pin() {
    thread_local std::optional<core_pin> own;
    return own;
  }
};

template <class Partitioner>
double with_tbb(double seconds) {
  using block = tbb::blocked_range<std::size_t>;
  workload work(seconds);
  tbb::task_arena arena(static_cast<int>(usable_cores().size()));
  const pinning_observer pins(arena);
  const double time = arena.execute([&] {
    return work.time([&] {
      tbb::parallel_for(
          block(0, extent), [&](block b) { work.first({b.begin(), b.end()}); }, Partitioner());
      tbb::parallel_for(
          block(0, extent), [&](block b) { work.second({b.begin(), b.end()}); }, Partitioner());
    });
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(2));  // its workers are still spinning
  return time;
}

double with_openmp(double seconds) {
  workload work(seconds);
  const std::size_t cores = usable_cores().size();
  const openmp_team team(cores);
  return work.time([&] {
#pragma omp parallel
    work.first(even_part(extent, cores, openmp_team::index()));
#pragma omp parallel
    work.second(even_part(extent, cores, openmp_team::index()));
  });
}

}  // namespace

race chained_loops(double seconds) {
  return {fmt::format("two chained loops of {:.0f} us", seconds * 1e6), [seconds] {
            const auto target = seconds > 0 ? std::optional(1.0) : std::nullopt;
            return std::vector<contender>{
                {"superstep", [=] { return with_graph(seconds, false); }},
                {"superstep with a side branch", [=] { return with_graph(seconds, true); }},
                {"rt.for_each", [=] { return with_one_shots(seconds); }},
                {"tbb::parallel_for", [=] { return with_tbb<tbb::auto_partitioner>(seconds); }, "",
                 target},
                {"tbb::parallel_for, static",
                 [=] { return with_tbb<tbb::static_partitioner>(seconds); }, "", target},
                {"OpenMP", [=] { return with_openmp(seconds); }}};
          }};
}

}  // namespace lockstep::bench
