#pragma once

#include <string_view>

#include "nccl_abi.hpp"
#include "shared_library.hpp"

namespace lockstep::cuda {

struct nccl_api {
  shared_library library;

  LOCKSTEP_IMPORT(ncclGetErrorString);
  LOCKSTEP_IMPORT(ncclGetLastError);  // from NCCL 2.13, which has bfloat16 and the mean too
  LOCKSTEP_IMPORT(ncclCommInitAll);
  LOCKSTEP_IMPORT(ncclCommDestroy);
  LOCKSTEP_IMPORT(ncclCommAbort);
  LOCKSTEP_IMPORT(ncclCommGetAsyncError);
  LOCKSTEP_IMPORT(ncclGroupStart);
  LOCKSTEP_IMPORT(ncclGroupEnd);
  LOCKSTEP_IMPORT(ncclAllReduce);
  LOCKSTEP_IMPORT(ncclReduceScatter);
  LOCKSTEP_IMPORT(ncclAllGather);
  LOCKSTEP_IMPORT(ncclBroadcast);
  LOCKSTEP_IMPORT(ncclSend);
  LOCKSTEP_IMPORT(ncclRecv);
};

/// Loads NCCL at the first call. Throws LOCKSTEP_UNAVAILABLE.
const nccl_api& nccl();

void check(ncclResult_t result, std::string_view doing);

}  // namespace lockstep::cuda
