// The graph algorithms and readers, beside the GAP Benchmark Suite, NetworKit and igraph.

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
  std::optional<std::string> python;
  std::size_t workers = 0;
  int scale = 20;
  int side = 1000;
  CLI::App flags("Races the graph library against the GAP Benchmark Suite, NetworKit and igraph.");
  flags.add_option("--gap", gap, "A built checkout of sbeamer/gapbs");
  flags.add_option("--python", python, "A Python that has the packages networkit and igraph");
  flags.add_option("--workers", workers, "Threads for every contender (default: one a core)");
  flags.add_option("--scale", scale, "The S of kron:S and uniform:S (default: 20)")
      ->check(CLI::Range(4, 30));
  flags.add_option("--grid", side, "The N of grid:N (default: 1000)")->check(CLI::Range(2, 40'000));
  flags.footer("Example: ./dev bench graph --gap ../gapbs --only pagerank/kron");

  return run_races(flags, argc, argv, [&] {
    graph_setup setup{
        .workers = workers != 0 ? workers : usable_cores().size(), .gap = {}, .python = python};
    if (gap.empty()) {
      fmt::print(stderr, "Timing without GAP; to race it, pass --gap PATH_TO_BUILT_GAPBS.\n");
    } else {
      setup.gap.emplace(gap, setup.workers);
    }
    std::vector<race> races;
    const auto add = [&](const std::vector<race>& more) {
      races.insert(races.end(), more.begin(), more.end());
    };
    const std::string kron = fmt::format("kron:{}", scale);
    const std::string uniform = fmt::format("uniform:{}", scale);
    const std::string grid = fmt::format("grid:{}", side);
    add(pagerank_races(setup, kron, 1.5));
    add(pagerank_races(setup, uniform, 1.3));
    add(pagerank_races(setup, grid, 1));
    for (const auto races_on :
         {program_races, traversal_races, clustering_races, community_races}) {
      for (const std::string& recipe : {kron, uniform, grid}) add(races_on(setup, recipe));
    }
    add(load_races(setup, kron));
    add({answer_race(setup, kron), answer_race(setup, uniform), answer_race(setup, grid)});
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
