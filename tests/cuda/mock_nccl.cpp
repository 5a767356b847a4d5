// libnccl that records its calls. It is built on NVIDIA's header, unlike the plug-in.

#include <bit>
#include <utility>

#include <nccl.h>

#include "mock.hpp"

struct ncclComm {  // NOLINT(readability-identifier-naming)
  int rank;
  CUcontext context;
  std::vector<CUstream> stuck;
};

namespace {

using mock::state;

thread_local bool is_in_group = false;
thread_local std::vector<mock::collective_call> group;

// The real one calls cudaSetDevice, which replaces the top of the stack.
void switch_to(CUcontext context) {
  if (!mock::context_stack().empty()) mock::context_stack().pop_back();
  mock::context_stack().push_back(context);
}

bool is_due_to_fail() { return state().nccl_calls_until_failure-- == 0; }

ncclResult_t enlist(const char* name, const void* in, void* out, std::size_t items,
                    ncclDataType_t type, int detail, ncclComm_t comm, CUstream stream) {
  const std::scoped_lock lock(mock::state_mutex());
  state().require(is_in_group, "a collective on several GPUs is outside a group");
  state().require(state().alive.at(stream) == comm->context, "a rank has another GPU's stream");
  if (is_due_to_fail()) return ncclInvalidArgument;
  switch_to(comm->context);
  group.push_back({name, comm->rank, std::bit_cast<CUdeviceptr>(in),
                   std::bit_cast<CUdeviceptr>(out), items, type, detail, stream});
  if (state().collectives_hang) comm->stuck.emplace_back(stream)->is_stuck = true;
  return ncclSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

const char* ncclGetErrorString(ncclResult_t /*result*/) { return "a mock failure"; }
const char* ncclGetLastError(ncclComm_t /*comm*/) { return "its details"; }

ncclResult_t ncclCommInitAll(ncclComm_t* comms, int count, const int* ordinals) {
  const std::scoped_lock lock(mock::state_mutex());
  if (is_due_to_fail()) return ncclSystemError;
  state().nccl_ordinals.assign(ordinals, ordinals + count);
  for (int rank = 0; rank < count; ++rank) {
    comms[rank] = new ncclComm{rank, &state().gpus.at(static_cast<unsigned>(ordinals[rank])), {}};
    switch_to(comms[rank]->context);
  }
  state().communicators += count;
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  const std::scoped_lock lock(mock::state_mutex());
  state().require(comm->stuck.empty(), "destroying waits for a collective that never ends");
  state().require(comm->context->retained > 0, "a communicator outlives its GPU's context");
  switch_to(comm->context);
  --state().communicators;
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  {
    const std::scoped_lock lock(mock::state_mutex());
    for (CUstream stream : std::exchange(comm->stuck, {})) stream->is_stuck = false;
    ++state().aborts;
  }
  return ncclCommDestroy(comm);
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* error) {
  *error = comm->rank == state().failed_rank ? ncclRemoteError : ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() {
  const std::scoped_lock lock(mock::state_mutex());
  state().require(!std::exchange(is_in_group, true), "a group was left open");
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  const std::scoped_lock lock(mock::state_mutex());
  state().require(std::exchange(is_in_group, false), "no group is open");
  if (!group.empty()) state().groups.push_back(std::exchange(group, {}));
  return is_due_to_fail() ? ncclInternalError : ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* in, void* out, std::size_t items, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t comm, CUstream stream) {
  return enlist("all_reduce", in, out, items, type, operation, comm, stream);
}

ncclResult_t ncclReduceScatter(const void* in, void* out, std::size_t items, ncclDataType_t type,
                               ncclRedOp_t operation, ncclComm_t comm, CUstream stream) {
  return enlist("reduce_scatter", in, out, items, type, operation, comm, stream);
}

ncclResult_t ncclAllGather(const void* in, void* out, std::size_t items, ncclDataType_t type,
                           ncclComm_t comm, CUstream stream) {
  return enlist("all_gather", in, out, items, type, 0, comm, stream);
}

ncclResult_t ncclBroadcast(const void* in, void* out, std::size_t items, ncclDataType_t type,
                           int root, ncclComm_t comm, CUstream stream) {
  return enlist("broadcast", in, out, items, type, root, comm, stream);
}

ncclResult_t ncclSend(const void* in, std::size_t items, ncclDataType_t type, int peer,
                      ncclComm_t comm, CUstream stream) {
  return enlist("send", in, nullptr, items, type, peer, comm, stream);
}

ncclResult_t ncclRecv(void* out, std::size_t items, ncclDataType_t type, int peer, ncclComm_t comm,
                      CUstream stream) {
  return enlist("receive", nullptr, out, items, type, peer, comm, stream);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
