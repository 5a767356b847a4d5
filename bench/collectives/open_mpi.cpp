// The near end of mpi_pair.hpp.

#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>

#include <fmt/core.h>

#include "harness/cores.hpp"
#include "harness/peer_process.hpp"
#include "peers.hpp"

namespace lockstep::bench {

std::function<outcome(job, unsigned)> start_mpi_pair(const std::vector<std::string>& command) {
  const auto ranks = std::make_shared<peer_process>(command);
  if (const std::string line = ranks->read_line(); line != "ready") throw std::runtime_error(line);
  return [ranks](job work, unsigned round) {
    ranks->write_line(fmt::format("{} {} {}", static_cast<int>(work.shape), work.count, round));
    const std::string line = ranks->read_line();
    outcome result;
    if (!(std::istringstream(line) >> result.call >> result.iteration >> result.wrong)) {
      throw std::runtime_error("the MPI processes answered: " + line);
    }
    return result;
  };
}

std::function<outcome(job, unsigned)> start_open_mpi([[maybe_unused]] mpi_settings settings) {
#ifdef LOCKSTEP_MPIRUN
  std::vector<std::string> command{LOCKSTEP_MPIRUN, "-n", "2", "--allow-run-as-root"};
  const auto add = [&](std::initializer_list<std::string> words) {
    command.insert(command.end(), words);
  };
  add({"--bind-to", "none"});  // the ranks pin themselves
  add({"--mca", "pml", "ob1", "--mca", "btl", "self,vader"});
  add({"--mca", "oob_tcp_if_include", "lo"});
  if (settings == mpi_settings::tuned) {
    add({"--mca", "coll_sm_priority", "100", "--mca", "btl_vader_single_copy_mechanism", "none"});
  }
  add({LOCKSTEP_MPI_RANKS, std::to_string(usable_cores()[0]), std::to_string(usable_cores()[1])});
  return start_mpi_pair(command);
#else
  throw std::runtime_error("the build did not find it (libopenmpi-dev, openmpi-bin)");
#endif
}

}  // namespace lockstep::bench
