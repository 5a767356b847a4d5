// The same for the MPI bridge, as a program of two processes.

#include <lockstep/mpi.hpp>

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test
  lockstep::process_group all = lockstep::mpi::join();
  lockstep::process_group again = lockstep::mpi::join(
      MPI_COMM_WORLD,
      lockstep::mpi::options{.group = {}, .network_all_reduce = true, .divide_cpus = false});
  return all.all_reduce(1, lockstep::sum) + again.all_reduce(1, lockstep::sum) == 4 ? 0 : 1;
}
