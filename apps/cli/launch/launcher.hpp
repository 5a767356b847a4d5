#pragma once

#include <cstddef>
#include <string>

namespace lockstep::cli {

/// What a launcher says of this process, before MPI is asked.
struct launch {
  std::size_t id = 0;
  std::size_t size = 1;
  std::string evidence = {};  ///< "OMPI_COMM_WORLD_SIZE is 4".
};

/// Its size is one unless this process is one of several tasks itself, or through wrappers such as
/// a script or numactl. Throws `error` if LOCKSTEP_MPI is neither 0 nor 1.
launch find_launch();

}  // namespace lockstep::cli
