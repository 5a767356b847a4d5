// The part of nccl.h that the plug-in uses, which NCCL 2 keeps stable. With it, a plug-in that was
// built without NCCL still finds it at run time. The tests' mock is built on NVIDIA's header.
#pragma once

#include <cstddef>

#include <cuda.h>

// NOLINTBEGIN(readability-identifier-naming)
using ncclComm_t = struct ncclComm*;
enum ncclResult_t : unsigned { ncclSuccess = 0 };
enum ncclRedOp_t : unsigned { ncclSum = 0, ncclProd = 1, ncclMax = 2, ncclMin = 3, ncclAvg = 4 };
enum ncclDataType_t : unsigned { ncclFloat16 = 6, ncclFloat32 = 7, ncclBfloat16 = 9 };

extern "C" {
const char* ncclGetErrorString(ncclResult_t result);
const char* ncclGetLastError(ncclComm_t comm);

ncclResult_t ncclCommInitAll(ncclComm_t* comms, int count, const int* ordinals);
ncclResult_t ncclCommDestroy(ncclComm_t comm);
ncclResult_t ncclCommAbort(ncclComm_t comm);
ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* error);

ncclResult_t ncclGroupStart();
ncclResult_t ncclGroupEnd();
ncclResult_t ncclAllReduce(const void* in, void* out, std::size_t items, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t comm, CUstream stream);
ncclResult_t ncclReduceScatter(const void* in, void* out, std::size_t items_out,
                               ncclDataType_t type, ncclRedOp_t operation, ncclComm_t comm,
                               CUstream stream);
ncclResult_t ncclAllGather(const void* in, void* out, std::size_t items_in, ncclDataType_t type,
                           ncclComm_t comm, CUstream stream);
ncclResult_t ncclBroadcast(const void* in, void* out, std::size_t items, ncclDataType_t type,
                           int root, ncclComm_t comm, CUstream stream);
ncclResult_t ncclSend(const void* in, std::size_t items, ncclDataType_t type, int peer,
                      ncclComm_t comm, CUstream stream);
ncclResult_t ncclRecv(void* out, std::size_t items, ncclDataType_t type, int peer, ncclComm_t comm,
                      CUstream stream);
}
// NOLINTEND(readability-identifier-naming)
