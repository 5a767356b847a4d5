// The command as one of several processes, under mpirun or srun.
#pragma once

#include <string>

namespace lockstep {
class process_group;
}

namespace lockstep::cli {

/// The processes that a launcher started together, or null if this one is alone. A command just
/// throws when it fails: the others' calls then throw too, and the cause is printed once.
process_group* launched_group();

/// Whether this is the process that prints and writes, as one that is alone does.
bool is_first_process();

/// Loads MPI and joins the others, if a launcher started several. Throws `error` if it cannot.
void join_launched_group();

enum exit_status { done = 0, failed = 1, wrong_usage = 2 };

struct ending {
  exit_status status = done;
  std::string complaint = {};
};

/// Waits for the other processes to end too. One prints the first cause of a failure, and all
/// return its status.
exit_status conclude(const ending& own) noexcept;

}  // namespace lockstep::cli
