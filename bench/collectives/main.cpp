// Races the collectives against Open MPI, Gloo, OpenMP and bare code, and against each other.

#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "harness/cores.hpp"
#include "races.hpp"
#include "sweep_parts.hpp"

int main(int argc, char** argv) try {
  using namespace lockstep::bench;
  CLI::App flags("Collectives on two ranks, beside Open MPI, Gloo, OpenMP and bare threads.");
  std::vector<std::size_t> sizes{8, 1 << 10, 64 << 10, 1 << 20, 16 << 20, 128 << 20};
  add_sizes_flag(flags, sizes,
                 "Run only the sweep, with these bytes in a rank's input: 8,4KiB,2MiB");

  score_sheet sheet;
  const int status = run_races(flags, argc, argv, [&] {
    if (usable_cores().size() < 2) throw std::runtime_error("this benchmark needs two cores");
    std::vector<race> races = size_sweep(sizes, sheet);
    if (flags.count("--sizes") == 0) {
      races.insert(races.end(),
                   {narrow_race(sheet), sparse_race(1 << 20, sheet), sparse_race(16 << 20, sheet),
                    exact_race(2, sheet), exact_race(4, sheet), overlap_race(true, sheet),
                    overlap_race(false, sheet)});
    }
    return races;
  });
  sheet.print();
  return sheet.all_right() ? status : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "error: %s\n", failure.what());
  return 1;
}
