// Process groups that span machines. Link lockstep::mpi.
#pragma once

#include <mpi.h>

#include <lockstep/process_group.hpp>

namespace lockstep::mpi {

struct options {
  process_group_options group = {};

  /// Hands all-reduces to MPI where that is sound, which is how offload to switches and network
  /// cards is reached. Floating-point results then depend on the processes and the network. All the
  /// processes must choose alike.
  bool network_all_reduce = false;

  /// Where the launcher has left several processes of a machine on the same CPUs, binds the calling
  /// thread to this process's share of them, for the runtimes that it makes afterwards.
  bool divide_cpus = true;
};

/// A collective call of the communicator, which makes a group of its processes, in its order. The
/// group talks over a duplicate, so it disturbs no other traffic and outlasts `MPI_Comm_free`.
///
/// If MPI is not initialised, this initialises it, and it is finalised when the process exits.
/// Otherwise both are the caller's, and after `MPI_Finalize` the group's calls throw `error`. At
/// `MPI_THREAD_SERIALIZED`, which is what this asks for, the program may call MPI itself only while
/// no call of a group and no run across one is under way.
///
/// Throws `error` for a lower thread level, for a null communicator or an inter-communicator, if a
/// process does not come in time, and if they differ in Lockstep's version or in their options.
[[nodiscard]] process_group join(MPI_Comm among = MPI_COMM_WORLD, const options& chosen = {});

}  // namespace lockstep::mpi
