// The loop that every contender runs, on two ranks with a core each: rewrite the input, meet, time
// the call, read and check the output. With stale data, little would cross between the cores.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace lockstep::bench {

/// One contender's round. The times are means over the middle half of its iterations, which drops
/// interruptions and resolves less than a tick of the clock.
struct outcome {
  double call = 0;       ///< Seconds in the call, on the slower rank.
  double iteration = 0;  ///< Seconds for the rewriting, the call and the check.
  std::uint64_t wrong = 0;
};

/// The mean of the middle half, in seconds.
double middle_mean_seconds(std::vector<std::int64_t> nanoseconds);

inline std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// One round's shared state. It is plain data, so ranks in two processes can use it too.
class course {
 public:
  static constexpr unsigned most_iterations = 400;

  /// Enough for a steady figure, and few enough that the cores seldom move within a round.
  static unsigned iterations_for(std::size_t bytes);

  /// Some more are run first, and not timed.
  explicit course(unsigned iterations) : warm_up_(1 + iterations / 8), timed_(iterations) {}

  /// Both ranks call this. `data.write(step)` makes a fresh input, and `data.count_wrong(step)`
  /// reads the output.
  template <class Data, class Call>
  void run(std::size_t rank, Data& data, const Call& call) {
    logbook& log = logs_[rank];
    const unsigned steps = warm_up_ + timed_;
    for (unsigned step = 0; step < steps; ++step) {
      data.write(step);
      const std::int64_t due = meet(rank, step);
      std::int64_t start = now_ns();
      while (start < due) start = now_ns();
      call();
      const std::int64_t end = now_ns();
      log.wrong += data.count_wrong(step);
      if (step >= warm_up_) log.laps[step - warm_up_] = {due, end - start};
    }
    // The last iteration ends like the others.
    data.write(steps);
    log.laps[timed_].due = meet(rank, steps);
  }

  /// Once both ranks have run.
  outcome result() const;

 private:
  struct lap {
    std::int64_t due;
    std::int64_t call;
  };
  struct alignas(128) logbook {
    std::array<lap, most_iterations + 1> laps{};
    std::uint64_t wrong = 0;
  };
  struct alignas(128) arrival {
    std::atomic<unsigned> steps = 0;
    std::array<std::int64_t, 2> times{};  // used in turn
  };

  // A spin barrier, which returns the instant at which both ranks are to start. Leaving it at once,
  // one would be a cache-line transfer ahead, and that is as long as a small collective.
  std::int64_t meet(std::size_t rank, unsigned step);

  unsigned warm_up_;
  unsigned timed_;
  std::array<arrival, 2> arrivals_;
  std::array<logbook, 2> logs_;
};

}  // namespace lockstep::bench
