#include <lockstep/mpi.hpp>

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test
  lockstep::process_group nodes = lockstep::mpi::join();
  return nodes.all_reduce(1, lockstep::sum) == 2 ? 0 : 1;
}
