// The one entry of the module that holds the MPI bridge. The command loads it only under a
// launcher, so that it starts quickly and runs where there is no MPI.
#pragma once

#include <optional>

#include <lockstep/process_group.hpp>

/// Joins MPI_COMM_WORLD, and throws what `mpi::join` throws. The module uses the command's copy of
/// the runtime, so both come from one build.
extern "C" void lockstep_join_world(std::optional<lockstep::process_group>& joined,
                                    const lockstep::process_group_options& options);
