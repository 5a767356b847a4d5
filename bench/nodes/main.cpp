// Races the MPI bridge against plain MPI, on two nodes of one rank with TCP on loopback between
// them.

#include <cstdio>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "collectives/score_sheet.hpp"
#include "collectives/sweep_parts.hpp"
#include "harness/cores.hpp"

namespace lockstep::bench {
namespace {

using node_pair = decltype(start_mpi_pair({}));

node_pair start_nodes(const char* program, const char* way) {
  return start_mpi_pair({LOCKSTEP_MPIRUN, "-n", "2", program, std::to_string(usable_cores()[0]),
                         std::to_string(usable_cores()[1]), way});
}

/// Each in processes of its own, so that plain MPI runs at its quickest thread level.
struct node_pairs {
  node_pair ranks = start_nodes(LOCKSTEP_BRIDGED_NODES, "ranks");
  node_pair group = start_nodes(LOCKSTEP_BRIDGED_NODES, "group");
  node_pair network = start_nodes(LOCKSTEP_BRIDGED_NODES, "network");
  node_pair plain = start_nodes(LOCKSTEP_MPI_RANKS, "");
};

race race_of(pattern shape, std::size_t bytes, const std::shared_ptr<node_pairs>& field,
             score_sheet& sheet) {
  const bool is_sum = shape == pattern::all_reduce;
  const std::string name = race_name(is_sum ? "all_reduce" : "broadcast", bytes);
  const job work{shape, bytes / sizeof(float)};
  const auto line_up = [=, &sheet] {
    std::vector<contender> all;
    const auto enter = [&](const char* who, const node_pair& pair, std::optional<double> target) {
      all.push_back(sheet.enter(
          name, {bytes, work.count}, who,
          [&pair, work](unsigned round) { return pair(work, round); }, target));
    };
    enter("ranks across nodes", field->ranks, {});
    enter("process_group", field->group, {});
    if (is_sum) enter("network_all_reduce", field->network, {});
    enter("plain MPI", field->plain,
          is_sum && bytes >= 64 * kib ? std::optional(1 / 1.15) : std::nullopt);
    return all;
  };
  return {name, line_up, rounds_for(bytes)};
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) try {
  using namespace lockstep::bench;
  CLI::App flags("Collectives between two nodes over TCP on loopback, beside plain MPI.");
  std::vector<std::size_t> sizes{8, 8 * kib, 64 * kib, 256 * kib, mib, 16 * mib, 128 * mib};
  add_sizes_flag(flags, sizes, "The bytes in a node's input: 8,4KiB,2MiB");

  score_sheet sheet;
  const int status = run_races(flags, argc, argv, [&] {
    if (usable_cores().size() < 2) throw std::runtime_error("this benchmark needs two cores");
    const auto field = std::make_shared<node_pairs>();
    std::vector<race> races;
    for (const pattern shape : {pattern::all_reduce, pattern::broadcast}) {
      for (const std::size_t bytes : sizes) races.push_back(race_of(shape, bytes, field, sheet));
    }
    return races;
  });
  sheet.print();
  return sheet.all_right() ? status : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "error: %s\n", failure.what());
  return 1;
}
