// Every contender does the same work. A progress worker takes one of the two cores from the ranks,
// so it is also set against blocking calls on the one core that they keep.

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "harness/busy_work.hpp"
#include "lockstep_round.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

// One core takes about as long for the all-reduce as for the computation.
constexpr job work{pattern::all_reduce, 2 << 20};
constexpr double compute_seconds = 1.5e-3;  // of both ranks together

struct arrangement {
  std::size_t workers = 2;
  bool is_async = false;
  bool progress_worker = false;
};

outcome overlap_round(payload_pair<float>& data, arrangement how, bool is_even) {
  const std::uint64_t all = steps_for(compute_seconds);
  const std::array shares{is_even ? all / 2 : all, is_even ? all / 2 : 0};
  runtime_options workers = on_two_cores();
  workers.workers = how.workers;
  run_options options;
  options.collectives.progress_worker = how.progress_worker;

  return round_on_fibers(workers, 2, options, data, [&](rank& self) {
    const payload<float>& own = data[self.id()];
    if (how.is_async) {
      pending reduced = self.async().all_reduce(own.in(), own.out(), sum);
      // Ranks that share a worker must all have started it before one settles down to compute.
      if (how.progress_worker) self.barrier();
      busy_work(shares[self.id()]);
      reduced.wait();
    } else {
      self.all_reduce(own.in(), own.out(), sum);
      busy_work(shares[self.id()]);
    }
  });
}

}  // namespace

race overlap_race(bool is_even, score_sheet& sheet) {
  const std::string name = is_even ? "overlap/even" : "overlap/uneven";
  const auto line_up = [name, is_even, &sheet] {
    const auto data = std::make_shared<payload_pair<float>>(work);
    const auto enter = [&](const char* label, arrangement how) {
      const auto run = [=](payload_pair<float>& both) { return overlap_round(both, how, is_even); };
      return sheet.enter(name, {}, label, on_buffers(data, run));
    };
    std::vector all{enter("blocking", {}), enter("async", {.is_async = true}),
                    enter("async, progress worker", {.is_async = true, .progress_worker = true}),
                    enter("blocking, one worker", {.workers = 1})};
    all.back().against = "async, progress worker";
    return all;
  };
  return {name, line_up, 21};
}

}  // namespace lockstep::bench
