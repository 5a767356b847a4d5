#include "module.hpp"

#include <lockstep/mpi.hpp>

void lockstep_join_world(std::optional<lockstep::process_group>& joined,
                         const lockstep::process_group_options& options) {
  joined = lockstep::mpi::join(MPI_COMM_WORLD, {.group = options});
}
