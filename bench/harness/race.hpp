// Side-by-side timing for noisy machines. Contenders run in turn, in many short rounds, and the
// result is the median of each round's ratio, so a slow spell costs all of them alike.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;  // NOLINT(readability-identifier-naming)
}

namespace lockstep::bench {

struct contender {
  std::string name;

  /// Runs one round and returns its cost, in the race's unit. It throws if a result is wrong.
  std::function<double()> measure;

  /// The contender whose cost divides this one's. Empty means the race's first.
  std::string against = {};

  /// The least ratio that Lockstep aims for.
  std::optional<double> target = std::nullopt;

  /// Whether the target is judged on the rounds with near cores alone.
  bool target_needs_near_cores = false;

  /// Where the cost is that of one call in a loop: what a whole iteration cost in the round just
  /// measured. It shows work that a contender only moves out of the call.
  std::function<double()> iteration = nullptr;
};

enum class unit { seconds, bytes };

struct race {
  std::string name;

  /// Called when the race starts, so that one that is filtered out costs nothing. What the
  /// contenders hold is released when it ends.
  std::function<std::vector<contender>()> line_up;

  int rounds = 31;
  bench::unit unit = unit::seconds;
};

/// A benchmark's `main`. Parses `flags`, with `--rounds`, `--only`, `--json` and Google Benchmark's
/// own added; runs the races from `make_races`; and ends with the table. Returns the exit status.
int run_races(CLI::App& flags, int argc, char** argv,
              const std::function<std::vector<race>()>& make_races);

/// The same, for a benchmark with no flags of its own.
int run_races(const std::string& description, int argc, char** argv,
              const std::function<std::vector<race>()>& make_races);

template <class Work>
double seconds_for(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace lockstep::bench
