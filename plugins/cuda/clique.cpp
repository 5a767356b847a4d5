#include "clique.hpp"

#include <array>
#include <bit>
#include <span>

#include "common/reduction.hpp"
#include "memory.hpp"
#include "stream.hpp"

namespace lockstep::cuda {
namespace {

// Indexed by the ABI's constants.
constexpr std::array nccl_types{ncclFloat32, ncclFloat16, ncclBfloat16};
constexpr std::array nccl_operations{ncclSum, ncclProd, ncclMin, ncclMax};

std::byte* nccl_pointer(const lockstep_address* address) {
  return address != nullptr ? std::bit_cast<std::byte*>(pointer_to(*address)) : nullptr;
}

void validate(const lockstep_collective& call, std::size_t size) {
  if (call.kind > LOCKSTEP_REDUCE_SCATTER || call.format >= nccl_types.size() ||
      call.operation >= nccl_operations.size()) {
    throw failure(LOCKSTEP_UNSUPPORTED, "a collective's kind, format or operation is unknown");
  }
  if (call.root >= size) {
    throw failure(LOCKSTEP_INVALID, "a collective's root is not one of its devices");
  }
}

// ncclGather would need NCCL 2.28.
ncclResult_t enlist_gather(const lockstep_collective& call, std::size_t rank, ncclComm_t comm,
                           std::size_t size) {
  const ncclDataType_t type = nccl_types[call.format];
  CUstream stream = call.streams[rank]->queue.get();
  const auto slot = [&](std::size_t of) {
    return nccl_pointer(call.outputs[call.root]) +
           of * call.items * plugin::item_bytes(call.format);
  };
  const auto travels = [&](std::size_t from) {
    return nccl_pointer(call.inputs[from]) != slot(from);
  };

  ncclResult_t result = ncclSuccess;
  if (travels(rank)) {
    result = nccl().ncclSend(nccl_pointer(call.inputs[rank]), call.items, type,
                             static_cast<int>(call.root), comm, stream);
  }
  if (rank != call.root) return result;
  for (std::size_t from = 0; from < size && result == ncclSuccess; ++from) {
    if (!travels(from)) continue;
    result = nccl().ncclRecv(slot(from), call.items, type, static_cast<int>(from), comm, stream);
  }
  return result;
}

ncclResult_t enlist(const lockstep_collective& call, std::size_t rank, ncclComm_t comm,
                    std::size_t size) {
  std::byte* const in = nccl_pointer(call.inputs[rank]);
  std::byte* const out = nccl_pointer(call.outputs[rank]);
  const ncclDataType_t type = nccl_types[call.format];
  const ncclRedOp_t operation = call.is_mean != 0 ? ncclAvg : nccl_operations[call.operation];
  CUstream stream = call.streams[rank]->queue.get();

  switch (call.kind) {
    case LOCKSTEP_ALL_REDUCE:
      return nccl().ncclAllReduce(in, out, call.items, type, operation, comm, stream);
    case LOCKSTEP_REDUCE_SCATTER:
      return nccl().ncclReduceScatter(in, out, call.items, type, operation, comm, stream);
    case LOCKSTEP_ALL_GATHER:
      return nccl().ncclAllGather(in, out, call.items, type, comm, stream);
    case LOCKSTEP_BROADCAST:
      // A rank with only one of the two addresses works in place.
      return nccl().ncclBroadcast(in != nullptr ? in : out, out != nullptr ? out : in, call.items,
                                  type, static_cast<int>(call.root), comm, stream);
    default:
      return enlist_gather(call, rank, comm, size);
  }
}

}  // namespace

void create_clique(lockstep_device* const* devices, std::uint32_t count, lockstep_clique** clique) {
  *clique = new lockstep_clique{std::make_shared<communicator>(std::span(devices, count)), count};
}

void destroy_clique(lockstep_clique* clique) noexcept {
  clique->ranks->close();
  delete clique;
}

void collective(lockstep_clique* clique, const lockstep_collective* call) {
  validate(*call, clique->size);
  const std::span streams(call->streams, clique->size);
  clique->ranks->queue(streams, [&](std::size_t rank, ncclComm_t comm) {
    return enlist(*call, rank, comm, clique->size);
  });
  for (lockstep_stream* stream : streams) stream->depends_on.insert(clique->ranks);
}

}  // namespace lockstep::cuda
