#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/runtime.hpp>

#include "course.hpp"
#include "harness/cores.hpp"
#include "payload.hpp"

namespace lockstep::bench {

/// The cores that the peers run on.
inline runtime_options on_two_cores() {
  return {.workers = 2, .cpus = {usable_cores()[0], usable_cores()[1]}};
}

/// The course for ranks that may share a worker, where a spin barrier would never let the other
/// run. A call lasts from the first rank's start to the last one's end. `data[id]` is a rank's
/// input and output, as for `course::run`.
template <class Data, class Call>
outcome round_on_fibers(const runtime_options& workers, std::size_t ranks,
                        const run_options& options, Data& data, const Call& call) {
  constexpr unsigned warm_up = 2;
  constexpr unsigned steps = warm_up + 6;
  std::vector<std::int64_t> calls;
  std::vector<std::int64_t> iterations;
  std::atomic<std::uint64_t> wrong = 0;
  const auto body = [&](rank& self) {
    std::int64_t last_end = 0;
    for (unsigned step = 0; step < steps; ++step) {
      data[self.id()].write(step);
      self.barrier();
      const std::int64_t own_start = now_ns();
      call(self);
      const std::int64_t end = self.all_reduce(now_ns(), max);
      const std::int64_t start = self.all_reduce(own_start, min);
      wrong += data[self.id()].count_wrong(step);
      if (self.id() == 0 && step >= warm_up) {
        calls.push_back(end - start);
        iterations.push_back(end - last_end);
      }
      last_end = end;
    }
  };
  runtime(workers).run(ranks, body, options);
  return {middle_mean_seconds(calls), middle_mean_seconds(iterations), wrong};
}

template <class Item>
outcome lockstep_round(payload_pair<Item>& data) {
  course track(course::iterations_for(data.bytes()));
  runtime(on_two_cores()).run([&](rank& self) {
    payload<Item>& own = data[self.id()];
    const std::span<const Item> in = own.in();
    const std::span<Item> out = own.out();
    if (data.work.shape == pattern::all_reduce) {
      track.run(self.id(), own, [&] { self.all_reduce(in, out, sum); });
    } else if (data.work.shape == pattern::all_reduce_in_place) {
      track.run(self.id(), own, [&] { self.all_reduce(out, sum); });
    } else if (data.work.shape == pattern::broadcast) {
      track.run(self.id(), own, [&] { self.broadcast(out, 0); });
    } else {
      track.run(self.id(), own, [&] { self.gather(in, out, 0); });
    }
  });
  return track.result();
}

}  // namespace lockstep::bench
