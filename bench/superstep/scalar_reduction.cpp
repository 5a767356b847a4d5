#include <stdexcept>

#include <lockstep/lockstep.hpp>

#include "harness/openmp_team.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

constexpr int steps = 4000;

// In step s everyone contributes s.
double checked(double seconds, double total) {
  const auto cores = static_cast<double>(usable_cores().size());
  if (total != cores * steps * (steps - 1) / 2) throw std::runtime_error("a reduction was wrong");
  return seconds / steps;
}

template <bool Syncs>
double with_ranks() {
  runtime rt;
  double seconds = 0;
  double result = 0;
  rt.run([&](rank& self) {
    self.sync();
    double total = 0;
    const double time = seconds_for([&] {
      for (int step = 0; step < steps; ++step) {
        total += self.all_reduce(static_cast<double>(step), sum);
        if constexpr (Syncs) self.sync();
      }
    });
    if (self.id() != 0) return;
    seconds = time;
    result = total;
  });
  return checked(seconds, result);
}

double with_reduce_node() {
  runtime rt;
  double step = 0;
  double total = 0;
  superstep graph(rt);
  const auto node =
      graph.reduce("sum", rt.workers(), 0.0, sum, [&](range) { return step; }, {.grain = 1});
  const auto next = [&] {
    total += node.value();
    ++step;
    return false;
  };
  const double seconds = seconds_for([&] { graph.run_until(next, steps); });
  return checked(seconds, total);
}

double with_parallel_for() {
  const std::size_t cores = usable_cores().size();
  const openmp_team team(cores);
  double total = 0;
  const double seconds = seconds_for([&] {
    for (int step = 0; step < steps; ++step) {
      double reduced = 0;
#pragma omp parallel for reduction(+ : reduced) schedule(static)
      for (std::size_t i = 0; i < cores; ++i) reduced += step;
      total += reduced;
    }
  });
  return checked(seconds, total);
}

}  // namespace

race scalar_reduction() {
  return {"scalar reduction",
          [] {
            return std::vector<contender>{{"all_reduce, then sync", with_ranks<true>},
                                          {"all_reduce alone", with_ranks<false>},
                                          {"reduce node", with_reduce_node},
                                          {"OpenMP parallel for", with_parallel_for, "", 5}};
          },
          61};
}

}  // namespace lockstep::bench
