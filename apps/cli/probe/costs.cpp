#include "probe/costs.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

#include <lockstep/mailbox.hpp>
#include <lockstep/superstep.hpp>

#include "os/yielding.hpp"
#include "probe/timing.hpp"

namespace lockstep::cli {
namespace {

// A batch is long enough to hide the clock, and short enough to fit between interruptions.
constexpr double batch_nanoseconds = 100e3;
constexpr int batches = 7;

int calls_in_batch(double one_call) {
  return static_cast<int>(std::clamp(batch_nanoseconds / std::max(one_call, 1.0), 1.0, 2000.0));
}

template <class Call>
double time_batch(int calls, const Call& call) {
  return nanoseconds_for([&] {
           for (int made = 0; made < calls; ++made) call();
         }) /
         calls;
}

/// A rank that has lost its core would not yield for up to a quarter of a second, and skip the
/// spinning in up to 62 waits, which would spoil every measurement until then.
void forget_past_waits(rank& self) {
  self.barrier();
  support::forget_lost_slices();
  for (int waits = 0; waits < 128; ++waits) self.barrier();
}

/// The time of a call that all the ranks make together.
template <class Call>
double time_together(rank& self, int rounds, const Call& call) {
  forget_past_waits(self);
  time_batch(2, call);
  const int calls = self.all_reduce(calls_in_batch(time_batch(2, call)), max);
  return median_over(rounds, [&] { return time_batch(calls, call); });
}

/// The `sync` that ends an h-relation, in which every rank sends `bytes` and receives as many.
/// Copying a message in `send` is the sender's own work, and is not timed.
double time_delivery(rank& self, std::size_t bytes) {
  const std::size_t peers = std::clamp<std::size_t>(self.size() - 1, 1, 16);
  const std::vector<std::byte> message(bytes / peers);
  mailbox<std::span<const std::byte>> mail(self);
  return median_over(batches, [&] {
    for (std::size_t peer = 0; peer < peers; ++peer) {
      mail.send((self.id() + 1 + peer * (self.size() - 1) / peers) % self.size(), message);
    }
    self.barrier();
    return self.all_reduce(nanoseconds_for([&] { self.sync(); }), max);
  });
}

double time_empty_graph(runtime& rt) {
  superstep step(rt);
  step.for_each("empty", rt.workers(), [](range) {}, {.grain = 1});
  const auto steps = [&](std::size_t count) {
    return nanoseconds_for([&] { step.run_until([] { return false; }, count); }) /
           static_cast<double>(count);
  };
  steps(2);
  // Enough steps to hide the pinning of the caller.
  const auto count = static_cast<std::size_t>(calls_in_batch(steps(20))) * 10;
  return median_over(3, [&] { return steps(count); });
}

double time_wake(runtime& rt) {
  constexpr std::size_t rounds = 21;
  std::mutex mutex;
  std::condition_variable bell;
  std::vector<probe_clock::time_point> rung;
  std::vector<double> delays;
  rt.run([&](rank& self) {
    for (std::size_t round = 0; round < rounds; ++round) {
      if (self.id() == 0) {
        // Long enough for the sleeper's core to go idle.
        std::this_thread::sleep_for(std::chrono::microseconds(500));
        std::unique_lock lock(mutex);
        rung.push_back(probe_clock::now());
        lock.unlock();
        bell.notify_one();
      } else if (self.id() + 1 == self.size()) {
        std::unique_lock lock(mutex);
        bell.wait(lock, [&] { return rung.size() > round; });
        delays.push_back(nanoseconds_since(rung[round]));
      }
    }
  });
  return median_of(delays);
}

/// An all-reduce whose input is rewritten and whose output is read, as a program's are.
std::vector<double> time_all_reduces(runtime& rt, const std::vector<size_race>& races,
                                     collective_algorithm algorithm) {
  std::vector<double> times;
  const auto body = [&](rank& self) {
    for (const size_race& race : races) {
      std::vector<float> values(race.bytes / sizeof(float), 1);
      const double time = time_together(self, 3, [&] {
        for (float& value : values) value = value > 0 ? 1 : 2;
        self.all_reduce(std::span(values), sum);
      });
      if (self.id() == 0) times.push_back(time);
    }
  };
  rt.run(body, {.collectives = {.algorithm = algorithm}});
  return times;
}

std::vector<size_race> race_algorithms(runtime& rt) {
  using enum collective_algorithm;
  const std::span<const cpu> cpus = rt.layout().cpus();
  const bool spans_domains = cpus.front().numa_node != cpus.back().numa_node ||
                             cpus.front().package != cpus.back().package;
  const collective_algorithm small = rt.workers() == 2 ? staged : tree;
  const collective_algorithm large = spans_domains && rt.workers() > 2 ? hierarchical : sliced;

  std::vector<size_race> races;
  for (std::size_t bytes = 64; bytes <= 32 << 10; bytes *= 2) races.push_back({bytes, 0, 0});
  // They take turns, so that a slow spell costs both alike.
  std::vector<std::vector<double>> as_small(races.size());
  std::vector<std::vector<double>> as_large(races.size());
  for (int round = 0; round < 5; ++round) {
    const std::vector<double> first = time_all_reduces(rt, races, small);
    const std::vector<double> second = time_all_reduces(rt, races, large);
    for (std::size_t size = 0; size < races.size(); ++size) {
      as_small[size].push_back(first[size]);
      as_large[size].push_back(second[size]);
    }
  }
  for (std::size_t size = 0; size < races.size(); ++size) {
    races[size].as_small = median_of(as_small[size]);
    races[size].as_large = median_of(as_large[size]);
  }
  return races;
}

/// The limit that loses least over all the sizes, so that one noisy race does not decide it.
std::size_t best_small_limit(const std::vector<size_race>& races) {
  std::size_t best = races.front().bytes / 2;
  double gain = 0;
  double best_gain = 0;
  for (const size_race& race : races) {
    gain += std::log(race.as_large / race.as_small);
    if (gain <= best_gain) continue;
    best_gain = gain;
    best = race.bytes;
  }
  return best;
}

/// Keeps the digits that mean something.
double to_three_digits(double figure) {
  if (!(figure > 1e-9)) return 0;
  const double scale = std::pow(10, std::max(2 - std::floor(std::log10(figure)), 0.0));
  return std::round(figure * scale) / scale;
}

}  // namespace

void ignore_runtime_settings() {
  for (const char* name :
       {"LOCKSTEP_TUNING", "LOCKSTEP_TRACE", "LOCKSTEP_ALGORITHM", "LOCKSTEP_CHUNK_BYTES"}) {
    unsetenv(name);  // NOLINT(concurrency-mt-unsafe)
  }
}

support::bsp_costs measure_bsp_costs(runtime& rt) {
  std::vector<double> g;
  std::vector<double> l;
  std::vector<double> graph_l;
  // Another process can take a core for longer than a round lasts, so the rounds are spread out.
  for (int round = 0; round < 7; ++round) {
    rt.run([&](rank& self) {
      const double sync = time_together(self, batches, [&] { self.sync(); });
      const double without_mail = time_delivery(self, 0);
      for (const std::size_t bytes : {16U << 10, 64U << 10, 256U << 10}) {
        const double added = time_delivery(self, bytes) - without_mail;
        if (self.id() == 0) g.push_back(added / static_cast<double>(bytes));
      }
      if (self.id() == 0) l.push_back(sync);
    });
    graph_l.push_back(time_empty_graph(rt));
    std::this_thread::sleep_for(std::chrono::milliseconds(15));
  }
  return {.workers = rt.workers(),
          .g = to_three_digits(median_of(g)),
          .l = to_three_digits(median_of(l)),
          .graph_l = to_three_digits(median_of(graph_l))};
}

threshold_evidence measure_evidence(runtime& rt) {
  return {.yield = median_over(batches, [] { return time_batch(20, std::this_thread::yield); }),
          .wake = time_wake(rt),
          .races = race_algorithms(rt)};
}

support::thresholds thresholds_from(const threshold_evidence& found,
                                    const support::bsp_costs& costs) {
  const auto microseconds_within = [](double nanoseconds, double least, double most) {
    return std::chrono::microseconds(std::lround(std::clamp(nanoseconds / 1000, least, most)));
  };
  // A meeting should take a hundredth of the time that a chunk does.
  const double chunk = std::clamp(100 * costs.l / std::max(costs.g, 1e-6), 0x1p18, 0x1p20);
  // Each way of waiting lasts until the next one's delay would add only a small share.
  return {.spin = microseconds_within(40 * std::max(found.yield, costs.l), 10, 200),
          .yield = microseconds_within(10 * found.wake, 100, 2000),
          .small_bytes = best_small_limit(found.races),
          .chunk_bytes = std::bit_floor(static_cast<std::size_t>(chunk))};
}

}  // namespace lockstep::cli
