// Each race is one Google Benchmark, and each of its iterations is a round.

#include "harness/race.hpp"

#include <algorithm>
#include <exception>
#include <numeric>
#include <random>

#include <CLI/CLI.hpp>
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "harness/results.hpp"

namespace lockstep::bench {
namespace {

void run_race(benchmark::State& state, const race& event, std::vector<results>& finished) {
  results table{
      .race = event.name, .unit = event.unit, .contenders = event.line_up(), .rounds = {}};
  std::vector<std::size_t> order(table.contenders.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(1);

  while (state.KeepRunning()) {
    // Whoever goes after another finds the caches and the clock speed as that one left them.
    std::ranges::shuffle(order, random);
    round timed{.costs = std::vector<double>(order.size()), .round_trip = round_trip_seconds()};
    timed.iterations.resize(order.size());
    for (const std::size_t each : order) {
      const contender& next = table.contenders[each];
      timed.costs[each] = next.measure();
      if (next.iteration) timed.iterations[each] = next.iteration();
    }
    timed.cores = distance_between(timed.round_trip, round_trip_seconds());
    state.SetIterationTime(event.unit == unit::seconds ? timed.costs.front() : 0);
    table.rounds.push_back(std::move(timed));
  }
  for (contender& each : table.contenders) each.measure = each.iteration = nullptr;
  finished.push_back(std::move(table));
}

}  // namespace

int run_races(CLI::App& flags, int argc, char** argv,
              const std::function<std::vector<race>()>& make_races) {
  int rounds = 0;
  std::string only;
  std::string json;
  flags.add_option("--rounds", rounds, "Rounds in each race")->check(CLI::PositiveNumber);
  flags.add_option("--only", only, "Run the races whose names match this regular expression");
  flags.add_option("--json", json, "Also write the results, with every round, to this file");

  // Google Benchmark would answer --help itself, so it sees only its own flags.
  std::vector<char*> theirs{argv[0]};
  std::vector<char*> ours{argv[0]};
  for (char* argument : std::span(argv + 1, argv + argc)) {
    (std::string_view(argument).starts_with("--benchmark_") ? theirs : ours).push_back(argument);
  }
  try {
    flags.parse(static_cast<int>(ours.size()), ours.data());
  } catch (const CLI::ParseError& wrong) {
    return flags.exit(wrong) == 0 ? 0 : 2;
  }
  int count = static_cast<int>(theirs.size());
  benchmark::Initialize(&count, theirs.data());
  if (benchmark::ReportUnrecognizedArguments(count, theirs.data())) return 2;

  try {
    usable_cores();  // read before anything pins this thread
    std::vector<results> finished;
    const std::vector<race> races = make_races();
    for (const race& event : races) {
      benchmark::RegisterBenchmark(
          event.name.c_str(), [&](benchmark::State& state) { run_race(state, event, finished); })
          ->UseManualTime()
          ->Iterations(rounds > 0 ? rounds : event.rounds);
    }
    if (benchmark::RunSpecifiedBenchmarks(only) == 0) return 2;
    print_table(finished);
    if (!json.empty()) write_json(finished, json);
    return 0;
  } catch (const std::exception& failure) {
    fmt::print(stderr, "error: {}\n", failure.what());
    return 1;
  }
}

int run_races(const std::string& description, int argc, char** argv,
              const std::function<std::vector<race>()>& make_races) {
  CLI::App flags(description);
  return run_races(flags, argc, argv, make_races);
}

}  // namespace lockstep::bench
