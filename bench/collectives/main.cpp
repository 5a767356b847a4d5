// Races the collectives against Open MPI, Gloo, OpenMP and bare code, and against each other.

#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "harness/cores.hpp"
#include "races.hpp"

int main(int argc, char** argv) try {
  using namespace lockstep::bench;
  CLI::App flags("Collectives on two ranks, beside Open MPI, Gloo, OpenMP and bare threads.");
  std::vector<std::size_t> sizes{8, 1 << 10, 64 << 10, 1 << 20, 16 << 20, 128 << 20};
  flags
      .add_option("--sizes", sizes,
                  "Run only the sweep, with these bytes in a rank's input: 8,4KiB,2MiB")
      ->delimiter(',')
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check([](const std::string& text) -> std::string {
        const auto bytes = std::stoull(text);
        const bool fits = bytes > 0 && bytes % sizeof(float) == 0 && bytes <= (1ULL << 32);
        return fits ? "" : "a size is a multiple of 4 bytes, from 4 to 4GiB";
      });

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
