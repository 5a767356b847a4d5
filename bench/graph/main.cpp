// PageRank and the text loader, beside the GAP Benchmark Suite.

#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "child_process.hpp"
#include "harness/cores.hpp"
#include "races.hpp"

namespace lockstep::bench {
namespace {

int graph_main(int argc, char** argv) {
  std::string gap;
  std::size_t workers = 0;
  int scale = 20;
  int side = 1000;
  CLI::App flags("Races PageRank and the text loader against the GAP Benchmark Suite.");
  flags.add_option("--gap", gap, "A built checkout of sbeamer/gapbs");
  flags.add_option("--workers", workers, "Threads for every contender (default: one a core)");
  flags.add_option("--scale", scale, "The S of kron:S and uniform:S (default: 20)")
      ->check(CLI::Range(4, 30));
  flags.add_option("--grid", side, "The N of grid:N (default: 1000)")->check(CLI::Range(2, 40'000));
  flags.footer("Example: ./dev bench graph --gap ../gapbs --only pagerank/kron");

  return run_races(flags, argc, argv, [&] {
    graph_setup setup{.workers = workers != 0 ? workers : usable_cores().size(), .gap = {}};
    if (gap.empty()) {
      fmt::print(stderr, "Timing without GAP; to race it, pass --gap PATH_TO_BUILT_GAPBS.\n");
    } else {
      setup.gap.emplace(gap, setup.workers);
    }
    std::vector<race> races;
    for (const auto& some : {pagerank_races(setup, fmt::format("kron:{}", scale), 1.5),
                             pagerank_races(setup, fmt::format("uniform:{}", scale), 1.3),
                             pagerank_races(setup, fmt::format("grid:{}", side), 1),
                             load_races(setup, fmt::format("kron:{}", scale))}) {
      races.insert(races.end(), some.begin(), some.end());
    }
    return races;
  });
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) try {
  using namespace lockstep::bench;
  if (argc > 2 && argv[1] == launcher_mode) return launcher_main(argv + 2);
  if (argc == 5 && argv[1] == load_mode) return load_main(argv + 2);
  return graph_main(argc, argv);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "error: %s\n", failure.what());
  return 1;
}
