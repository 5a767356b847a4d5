// Races a process group's all-reduce against Open MPI's shared memory and against Gloo.

#include <cstdio>
#include <memory>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>

#include "collectives/races.hpp"
#include "collectives/sweep_parts.hpp"
#include "harness/cores.hpp"
#include "harness/peer_process.hpp"

namespace lockstep::bench {
namespace {

/// The near end of lockstep_processes.cpp.
class own_processes {
 public:
  own_processes() : pair_({LOCKSTEP_PROCESSES}) {
    if (const std::string line = pair_.read_line(); line != "ready") throw std::runtime_error(line);
  }

  outcome run_round(bool in_run, job work, unsigned round) {
    pair_.write_line(fmt::format("{:d} {} {}", in_run, work.count, round));
    const std::string line = pair_.read_line();
    outcome result;
    if (!(std::istringstream(line) >> result.call >> result.iteration >> result.wrong)) {
      throw std::runtime_error(line);
    }
    return result;
  }

 private:
  peer_process pair_;
};

struct entrants {
  own_processes own;
  outside_peers peers;
};

std::vector<contender> line_up(std::size_t bytes, entrants& field, score_sheet& sheet) {
  const job work{pattern::all_reduce, bytes / sizeof(float)};
  std::vector<contender> all;
  const auto enter = [&](const char* name, std::optional<double> target, score_sheet::runner run) {
    all.push_back(sheet.enter(race_name("all_reduce", bytes), {bytes, work.count}, name,
                              std::move(run), target));
  };
  for (const bool in_run : {false, true}) {
    enter(in_run ? "ranks across processes" : "process_group", {},
          [&field, in_run, work](unsigned round) {
            return field.own.run_round(in_run, work, round);
          });
  }
  const auto enter_mpi = [&](const char* name, outside_peers::mpi& peer) {
    const auto& open_mpi = peer.get();
    if (!open_mpi) return;
    enter(name, bytes >= kib ? std::optional(1.3) : std::nullopt,
          [&open_mpi, work](unsigned round) { return open_mpi(work, round); });
  };
  enter_mpi("Open MPI", field.peers.open_mpi);
  enter_mpi("Open MPI, tuned", field.peers.tuned_open_mpi);
  if (const auto& gloo = field.peers.gloo.get()) {
    enter("Gloo", bytes <= 64 * kib ? 10 : 3,
          on_buffers(std::make_shared<payload_pair<float>>(work), gloo));
  }
  return all;
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) try {
  using namespace lockstep::bench;
  CLI::App flags("All-reduce between two processes, beside Open MPI and Gloo.");
  std::vector<std::size_t> sizes{8, kib, 8 * kib, 64 * kib, mib, 16 * mib, 128 * mib};
  add_sizes_flag(flags, sizes, "The bytes in a process's input: 8,4KiB,2MiB");

  score_sheet sheet;
  const int status = run_races(flags, argc, argv, [&] {
    if (usable_cores().size() < 2) throw std::runtime_error("this benchmark needs two cores");
    const auto field = std::make_shared<entrants>();
    std::vector<race> races;
    races.reserve(sizes.size());
    for (const std::size_t bytes : sizes) {
      races.push_back({race_name("all_reduce", bytes),
                       [bytes, field, &sheet] { return line_up(bytes, *field, sheet); },
                       rounds_for(bytes)});
    }
    return races;
  });
  sheet.print();
  return sheet.all_right() ? status : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "error: %s\n", failure.what());
  return 1;
}
