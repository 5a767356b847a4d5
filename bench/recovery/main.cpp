// Races the pause for a checkpoint against one memcpy of the state, and a cut that takes no
// snapshot against none. Checkpoints are really written, to the temporary folder, outside the timed
// part.

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <vector>

#include <fmt/core.h>
#include <unistd.h>

#include <lockstep/lockstep.hpp>

#include "harness/race.hpp"

namespace lockstep::bench {
namespace {

namespace fs = std::filesystem;
using cell_array = numa_array<std::uint64_t>;

class checkpoint_place {
 public:
  checkpoint_place() = default;
  checkpoint_place(const checkpoint_place&) = delete;
  checkpoint_place& operator=(const checkpoint_place&) = delete;
  ~checkpoint_place() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  recovery_options options(bool resume = false) const {
    return {.folder = path_, .resume = resume, .every_steps = 1};
  }

 private:
  fs::path path_ = fs::temp_directory_path() / fmt::format("lockstep-recovery-{}", getpid());
};

/// As a superstep would, so that the state lies in the workers' caches as far as it fits.
void rewrite(runtime& rt, cell_array& cells) {
  rt.for_each(cells.size(), [&](range own) {
    for (const std::size_t i : own) cells[i] = i;
  });
}

void require_written(const cell_array& cells) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != i) throw std::runtime_error("a copy of the state was wrong");
  }
}

double one_memcpy(std::size_t items) {
  runtime rt;
  cell_array cells(rt, items);
  cell_array copy(rt, items);
  rewrite(rt, cells);
  const double seconds =
      seconds_for([&] { std::memcpy(copy.data(), cells.data(), items * sizeof(cells[0])); });
  require_written(copy);
  return seconds;
}

// The run's first checkpoint, which is then read back.
double pause_of_loop(std::size_t items, std::size_t workers) {
  const checkpoint_place place;
  runtime rt({.workers = workers});
  double seconds = 0;
  for (const bool resume : {false, true}) {
    cell_array cells(rt, items);
    recovery guard(rt, place.options(resume));
    guard.keep("cells", cells);
    guard.start();
    if (!resume) {
      rewrite(rt, cells);
      seconds = seconds_for([&] { (void)guard.cut(); });
    }
    guard.finish();
    require_written(cells);
  }
  return seconds;
}

double pause_of_ranks(std::size_t items) {
  const checkpoint_place place;
  runtime rt;
  double seconds = 0;
  for (const bool resume : {false, true}) {
    recovery(rt, place.options(resume)).run(rt.workers(), [&](rank& self, rank_state& own) {
      cell_array cells(rt, self.block(items).size(), {.pages = page_placement::on_demand});
      own.keep("cells", cells);
      own.start();
      if (!resume) {
        for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = i;
        self.barrier();
        const double pause = seconds_for([&] { (void)own.cut(); });
        if (self.id() == 0) seconds = pause;
      }
      require_written(cells);
    });
  }
  return seconds;
}

race pause_race(std::size_t mebibytes, int rounds) {
  const std::size_t items = (mebibytes << 20) / sizeof(std::uint64_t);
  return {fmt::format("pause for {} MiB", mebibytes),
          [=] {
            return std::vector<contender>{
                {"cut", [=] { return pause_of_loop(items, 0); }},
                {"memcpy", [=] { return one_memcpy(items); }, "", 1 / 1.5},
                {"cut, on one worker", [=] { return pause_of_loop(items, 1); }, "memcpy"},
                {"ranks' cut", [=] { return pause_of_ranks(items); }, "memcpy"}};
          },
          rounds};
}

constexpr std::uint64_t idle_steps = 20'000;

template <bool Cuts>
double step_of_graph() {
  const checkpoint_place place;
  runtime rt;
  superstep graph(rt);
  graph.for_each("nothing", rt.workers(), [](range) {}, {.grain = 1});
  recovery guard(rt, {.folder = place.options().folder});
  const auto never = [] { return false; };
  std::uint64_t steps = 0;
  const double seconds = seconds_for([&] {
    steps = Cuts ? guard.run_until(graph, never, idle_steps).steps
                 : graph.run_until(never, idle_steps).steps;
  });
  if (steps != idle_steps) throw std::runtime_error("a run had the wrong number of steps");
  return seconds / idle_steps;
}

race idle_cut_race() {
  return {"an empty superstep", [] {
            return std::vector<contender>{{"without cuts", step_of_graph<false>},
                                          {"with cuts that are not due", step_of_graph<true>}};
          }};
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) {
  using namespace lockstep::bench;
  return run_races("The pause for a checkpoint, beside one memcpy of the state.", argc, argv, [] {
    return std::vector{pause_race(1, 41), pause_race(16, 21), pause_race(256, 7), idle_cut_race()};
  });
}
