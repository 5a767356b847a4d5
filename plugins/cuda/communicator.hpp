// A collective's kernels wait on the GPUs for each other. If one GPU fails, the rest would wait for
// ever, so a thread that waits for such work watches all the GPUs, and aborts the collective.
#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <lockstep/plugin.h>

#include "context.hpp"
#include "nccl.hpp"

namespace lockstep::cuda {

/// NCCL's ranks on several GPUs. Any thread may use it. After a failure it stays broken, and
/// reports LOCKSTEP_FAILED even for a lost GPU, since that need not be the caller's.
class communicator {
 public:
  explicit communicator(std::span<lockstep_device* const> devices);
  communicator(const communicator&) = delete;
  communicator& operator=(const communicator&) = delete;
  ~communicator() { close(); }

  /// Queues one collective, which `enlist(rank, comm)` describes to NCCL for each rank.
  void queue(std::span<lockstep_stream* const> streams,
             const std::function<ncclResult_t(std::size_t, ncclComm_t)>& enlist);

  /// Stops the queued collectives if NCCL or one of the GPUs has failed.
  void abort_if_broken();

  /// The same, and then throws the failure, whichever thread found it.
  void throw_if_broken();

  /// Lets go of the devices, which streams that still refer to this may outlive.
  void close() noexcept;

 private:
  struct member {
    std::string doing;     ///< For messages.
    owned_event progress;  ///< After the latest collective. Asking about it shows a GPU's failure.
  };

  void inspect() const;
  void abort(const failure& cause);

  std::mutex mutex_;
  std::vector<member> members_;
  std::vector<ncclComm_t> comms_;  ///< Empty once aborted or closed.
  std::optional<std::string> cause_;
};

}  // namespace lockstep::cuda
