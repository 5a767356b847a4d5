#include "cluster/processes.hpp"

#include <array>
#include <cstdlib>
#include <exception>
#include <mutex>

#include <unistd.h>

#ifdef LOCKSTEP_TEST_HAS_MPI
#include <lockstep/mpi.hpp>
#endif

#include "support/threads.hpp"

namespace lockstep::test {
namespace {

using process_body = std::function<std::string(process_group&)>;

std::string outcome_of(const process_body& body, process_group processes) {
  try {
    return body(processes);
  } catch (const std::exception& thrown) {
    return std::string("threw: ") + thrown.what();
  }
}

outcomes in_threads(std::size_t count, const process_body& body) {
  static std::size_t groups = 0;
  const std::string name =
      "conformance-" + std::to_string(getpid()) + "-" + std::to_string(++groups);
  outcomes all(count);
  on_threads(count, [&](std::size_t id) { all[id] = outcome_of(body, {name, id, count}); });
  return all;
}

#ifdef LOCKSTEP_TEST_HAS_MPI
// Those that a case leaves out wait in `world`, which sleeps where MPI's own calls would spin.
outcomes in_mpi_processes(std::size_t count, const process_body& body) {
  const mpi::options undivided{.divide_cpus = false};
  static process_group world = mpi::join(MPI_COMM_WORLD, undivided);
  static const auto firsts = [] {
    std::array<MPI_Comm, most_processes + 1> made{};
    for (std::size_t size = 1; size <= most_processes; ++size) {
      MPI_Comm_split(MPI_COMM_WORLD, world.id() < size ? 0 : MPI_UNDEFINED, 0, &made[size]);
    }
    return made;
  }();
  using text = std::array<char, 2000>;
  text own{};
  if (world.id() < count) {
    outcome_of(body, mpi::join(firsts.at(count), undivided)).copy(own.data(), own.size() - 1);
  }
  std::vector<text> gathered(world.size());
  world.all_gather(std::span(&own, 1), gathered);
  outcomes all;
  for (const std::size_t id : range(0, count)) all.emplace_back(gathered.at(id).data());
  return all;
}
#endif

}  // namespace

outcomes in_processes(std::size_t count, const process_body& body) {
#ifdef LOCKSTEP_TEST_HAS_MPI
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes the environment
  if (std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr) return in_mpi_processes(count, body);
#endif
  return in_threads(count, body);
}

runtime_options with_workers(std::size_t workers) {
  static const topology machine = topology::synthetic("pack:1 numa:2 l3:1 core:2 pu:1");
  return {.workers = workers, .topology = machine};
}

std::string faults_of(const shape& layout, const std::function<std::string(rank&)>& body,
                      run_options options) {
  const auto run = [&](process_group& processes) {
    std::mutex mutex;
    std::string faults;
    std::size_t finished = 0;
    const auto play = [&](rank& self) {
      const std::string own = body(self);
      const std::lock_guard lock(mutex);
      if (!own.empty()) faults += "rank " + std::to_string(self.id()) + ": " + own;
      ++finished;
    };
    run_options own = options;
    own.across = &processes;
    runtime(with_workers(layout.workers)).run(layout.ranks, play, own);
    EXPECT(faults, processes.all_reduce(finished, sum) == layout.ranks);
    return faults;
  };
  std::string all;
  for (const std::string& each : in_processes(layout.processes, run)) all += each;
  return all.empty() ? "none" : layout.name() + ": " + all;
}

}  // namespace lockstep::test
