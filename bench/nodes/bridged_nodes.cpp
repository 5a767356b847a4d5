// Lockstep's two nodes. The argument after the CPUs is "ranks", "group" or "network".

#include <cstdio>
#include <exception>
#include <span>
#include <string_view>

#include <lockstep/mpi.hpp>
#include <lockstep/rank.hpp>
#include <lockstep/runtime.hpp>

#include "collectives/mpi_pair.hpp"

int main(int argc, char** argv) try {
  using namespace lockstep;
  using namespace lockstep::bench;
  const std::string_view way = argc > 3 ? argv[3] : "group";
  process_group nodes =
      mpi::join(MPI_COMM_WORLD, {.network_all_reduce = way == "network", .divide_cpus = false});

  serve_as_pair(
      argc, argv, [&](std::size_t id, pattern shape, course& track, payload<float>& data) {
        const std::span<const float> in = data.in();
        const std::span<float> out = data.out();
        const auto run_round = [&](auto& member) {
          if (shape == pattern::broadcast)
            return track.run(id, data, [&] { member.broadcast(out, 0); });
          track.run(id, data, [&] { member.all_reduce(in, out, sum); });
        };
        if (way != "ranks") return run_round(nodes);
        runtime({.workers = 1}).run(2, [&](rank& self) { run_round(self); }, {.across = &nodes});
      });
} catch (const std::exception& failure) {
  std::printf("%s\n", failure.what());
  return 1;
}
