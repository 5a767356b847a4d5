// What Lockstep is raced against. Each runs one round of the course, on the first two cores.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "course.hpp"
#include "payload.hpp"

namespace lockstep::bench {

/// Ways to write a collective for exactly two threads that know each other's buffers and check
/// nothing. Which is fastest depends on the size and on the distance between the cores.
enum class bare_method {
  staged,    ///< Inputs are copied in beside a flag, and the threads meet once.
  pulled,    ///< Each thread writes its own output, between two meetings.
  sliced,    ///< Each thread writes half of all the output, between two meetings.
  streamed,  ///< Sliced, with stores that bypass the caches.
};
inline constexpr std::size_t most_staged_bytes = 4096;

outcome bare_round(payload_pair<float>& data, bare_method method, unsigned round);

/// For `pattern::local_copy`.
outcome memcpy_round(payload_pair<float>& data);

/// For `pattern::all_reduce`: a `reduction` clause over an array section.
outcome openmp_round(payload_pair<float>& data);

/// Connects two ranks over loopback, for `pattern::all_reduce`. Throws, with the reason, if Gloo is
/// not to be had.
std::function<outcome(payload_pair<float>&)> connect_gloo();

enum class mpi_settings {
  usual,  ///< The shared-memory transport, and otherwise the defaults.
  tuned,  ///< Also the `sm` collectives, and copies through shared memory instead of the kernel.
};

/// Starts two processes, which sleep between their rounds. Throws, with the reason, if Open MPI is
/// not to be had.
std::function<outcome(job, unsigned round)> start_open_mpi(mpi_settings settings);

/// The same, for any command that launches a program built on mpi_pair.hpp.
std::function<outcome(job, unsigned round)> start_mpi_pair(const std::vector<std::string>& command);

}  // namespace lockstep::bench
