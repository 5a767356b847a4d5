// NCCL switches the thread's context as it likes. Each call is made inside a `context_scope`, so
// that the switches land on that scope's entry of the context stack and go with it.
#include "communicator.hpp"

#include <algorithm>

#include "device.hpp"
#include "stream.hpp"

namespace lockstep::cuda {

communicator::communicator(std::span<lockstep_device* const> devices) {
  std::vector<int> ordinals;
  for (const lockstep_device* device : devices) {
    if (std::ranges::count(devices, device) > 1) {
      throw failure(LOCKSTEP_UNSUPPORTED, "NCCL cannot give one GPU two places in a collective");
    }
    ordinals.push_back(device->ordinal);
    members_.push_back(
        {"a collective on cuda:" + std::to_string(device->ordinal), make_event(device->context)});
  }
  comms_.resize(devices.size());
  const context_scope scope(devices.front()->context);
  check(nccl().ncclCommInitAll(comms_.data(), static_cast<int>(comms_.size()), ordinals.data()),
        "starting NCCL");
}

void communicator::queue(std::span<lockstep_stream* const> streams,
                         const std::function<ncclResult_t(std::size_t, ncclComm_t)>& enlist) {
  const std::scoped_lock lock(mutex_);
  if (cause_) throw failure(LOCKSTEP_FAILED, "an earlier collective failed: " + *cause_);
  try {
    // Outside a group, the first rank's call could wait for the calls that follow it.
    const context_scope scope(members_.front().progress.context());
    check(nccl().ncclGroupStart(), "queueing a collective");
    ncclResult_t enlisted = ncclSuccess;
    for (std::size_t rank = 0; rank < comms_.size() && enlisted == ncclSuccess; ++rank) {
      enlisted = enlist(rank, comms_[rank]);
    }
    const ncclResult_t launched = nccl().ncclGroupEnd();
    check(enlisted != ncclSuccess ? enlisted : launched, "queueing a collective");

    for (std::size_t rank = 0; rank < members_.size(); ++rank) {
      const owned_event& progress = members_[rank].progress;
      const context_scope on_rank(progress.context());
      check(driver().cuEventRecord(progress.get(), streams[rank]->queue.get()),
            members_[rank].doing);
    }
  } catch (const failure& cause) {
    abort(cause);  // Some ranks may have started.
    throw failure(LOCKSTEP_FAILED, cause.what());
  }
}

void communicator::abort_if_broken() {
  const std::scoped_lock lock(mutex_);
  try {
    inspect();
  } catch (const failure& cause) {
    abort(cause);
  }
}

void communicator::throw_if_broken() {
  abort_if_broken();
  const std::scoped_lock lock(mutex_);
  if (cause_) throw failure(LOCKSTEP_FAILED, *cause_);
}

void communicator::close() noexcept {
  // Destroying waits for the queued collectives, which only aborting ends after a failure.
  plugin::attempt([&] { abort_if_broken(); });
  const std::scoped_lock lock(mutex_);
  for (std::size_t rank = 0; rank < comms_.size(); ++rank) {
    const context_scope scope(members_[rank].progress.context(), std::nothrow);
    nccl().ncclCommDestroy(comms_[rank]);
  }
  comms_.clear();
  members_.clear();
}

void communicator::inspect() const {
  for (std::size_t rank = 0; rank < comms_.size(); ++rank) {
    const member& each = members_[rank];
    const context_scope scope(each.progress.context());
    const CUresult state = driver().cuEventQuery(each.progress.get());
    if (state != CUDA_ERROR_NOT_READY) check(state, each.doing);

    ncclResult_t error = ncclSuccess;
    check(nccl().ncclCommGetAsyncError(comms_[rank], &error), each.doing);
    check(error, each.doing);
  }
}

void communicator::abort(const failure& cause) {
  // In a group, since one rank's abort may wait for another's.
  const context_scope scope(members_.front().progress.context(), std::nothrow);
  nccl().ncclGroupStart();
  for (ncclComm_t comm : comms_) nccl().ncclCommAbort(comm);
  nccl().ncclGroupEnd();
  comms_.clear();
  cause_ = cause.what();
}

}  // namespace lockstep::cuda
