// How a job begins and ends. Each of these needs an MPI of its own, and so a launch.

#include <cstdlib>
#include <optional>
#include <vector>

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <lockstep/error.hpp>
#include <lockstep/mpi.hpp>
#include <lockstep/rank.hpp>
#include <lockstep/runtime.hpp>

#include "mpi/launching.hpp"

namespace {

using lockstep::test::check_job;
using lockstep::test::says;

int start_mpi(int level) {
  int provided = 0;
  int rank = 0;
  MPI_Init_thread(nullptr, nullptr, level, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

std::vector<unsigned> usable_cpus() {
  std::vector<unsigned> ids;
  const auto machine = lockstep::topology::this_machine();
  for (const lockstep::cpu& each : machine.cpus()) ids.push_back(each.id);
  return ids;
}

}  // namespace

TEST_CASE("too low a thread level is refused") { check_job(1, "funneled"); }

TEST_CASE("... at MPI_THREAD_FUNNELED", "[.][funneled]") {
  start_mpi(MPI_THREAD_FUNNELED);
  CHECK_THROWS_WITH(lockstep::mpi::join(), says("MPI_THREAD_FUNNELED") && says("MPI_Init_thread"));
  MPI_Finalize();
}

TEST_CASE("the user may initialise and finalise MPI") { check_job(2, "own_mpi"); }

TEST_CASE("... with a group that outlasts it, and one that has failed", "[.][own_mpi]") {
  const int rank = start_mpi(MPI_THREAD_MULTIPLE);
  lockstep::process_group kept = lockstep::mpi::join();
  CHECK(kept.all_reduce(rank + 1, lockstep::sum) == 3);

  // Process 0's long letters are never asked for.
  lockstep::process_group spoilt = lockstep::mpi::join();
  std::vector<float> data(1 << 20);
  if (rank == 0) CHECK_THROWS_WITH(spoilt.all_reduce(std::span(data), lockstep::sum), says("no"));
  if (rank == 1) spoilt.fail("no");

  MPI_Finalize();
  CHECK_THROWS_WITH(kept.barrier(), says("finalised"));
  CHECK_THROWS_WITH(lockstep::mpi::join(), says("finalised"));
}

TEST_CASE("unbound processes share out the CPUs, and a fork leaves MPI be") {
  check_job(2, "unbound");
}

TEST_CASE("... with runtimes that keep apart", "[.][unbound]") {
  const std::vector<unsigned> before = usable_cpus();
  const std::size_t cores = lockstep::topology::this_machine().default_workers();
  lockstep::process_group undivided = lockstep::mpi::join(MPI_COMM_WORLD, {.divide_cpus = false});
  CHECK(usable_cpus() == before);

  lockstep::process_group pair = lockstep::mpi::join();
  const lockstep::runtime rt;
  std::vector<int> users(before.back() + CPU_SETSIZE);
  for (const lockstep::cpu& each : rt.layout().cpus()) {
    CHECK(std::ranges::count(before, each.id) == 1);
    ++users[each.id];
  }
  pair.all_reduce(std::span(users), lockstep::sum);
  CHECK((std::ranges::max(users) == 1 || cores == 1));
}

TEST_CASE("... with a child that exits", "[.][unbound]") {
  lockstep::process_group pair = lockstep::mpi::join();
  if (const pid_t child = fork(); child == 0) {
    std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  } else {
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
  }
  CHECK(pair.all_reduce(1, lockstep::sum) == 2);
}

TEST_CASE("a runtime stays inside the launcher's binding") {
  check_job(2, "bound", "--bind-to hwthread:overload-allowed ");
}

TEST_CASE("... to one hardware thread", "[.][bound]") {
  const std::vector<unsigned> given = usable_cpus();
  REQUIRE(given.size() == 1);
  const lockstep::process_group pair = lockstep::mpi::join();
  CHECK(lockstep::runtime().workers() == 1);
  lockstep::runtime rt({.workers = 3});
  std::vector<int> cpus(3);
  rt.run(3, [&](lockstep::rank& self) { cpus[self.id()] = sched_getcpu(); });
  CHECK(cpus == std::vector(3, static_cast<int>(given.front())));
}

TEST_CASE("a process that never joins ends the job with an error") {
  const auto ended = lockstep::test::run_job(2, "absent");
  CHECK(ended.status == 3);
  CHECK_THAT(ended.err,
             says("not every process of the communicator called mpi::join within 0.1 s"));
}

TEST_CASE("... by being stuck", "[.][absent]") {
  if (lockstep::mpi::join().id() == 1) pause();
  try {
    const auto timeout = std::chrono::milliseconds(100);
    (void)lockstep::mpi::join(MPI_COMM_WORLD, {.group = {.join_timeout = timeout}});
  } catch (const lockstep::error& failure) {
    std::fputs(failure.what(), stderr);
    std::exit(3);  // NOLINT(concurrency-mt-unsafe)
  }
}
