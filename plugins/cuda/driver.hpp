// The functions of the CUDA driver that the plug-in calls, and what their results mean.
#pragma once

#include <cstddef>
#include <string_view>

#include <cuda.h>

#include "common/errors.hpp"
#include "shared_library.hpp"

namespace lockstep::cuda {

using plugin::failure;

struct driver_api {
  shared_library library;

  LOCKSTEP_IMPORT(cuInit);
  LOCKSTEP_IMPORT(cuDriverGetVersion);
  LOCKSTEP_IMPORT(cuGetErrorName);
  LOCKSTEP_IMPORT(cuGetErrorString);

  LOCKSTEP_IMPORT(cuDeviceGetCount);
  LOCKSTEP_IMPORT(cuDeviceGet);
  LOCKSTEP_IMPORT(cuDeviceGetName);
  LOCKSTEP_IMPORT(cuDeviceGetPCIBusId);
  LOCKSTEP_IMPORT(cuDeviceGetAttribute);
  LOCKSTEP_IMPORT(cuDeviceTotalMem);
  LOCKSTEP_IMPORT(cuDeviceCanAccessPeer);

  LOCKSTEP_IMPORT(cuDevicePrimaryCtxRetain);
  LOCKSTEP_IMPORT(cuDevicePrimaryCtxRelease);
  LOCKSTEP_IMPORT(cuCtxPushCurrent);
  LOCKSTEP_IMPORT(cuCtxPopCurrent);
  LOCKSTEP_IMPORT(cuCtxEnablePeerAccess);

  LOCKSTEP_IMPORT(cuMemAlloc);
  LOCKSTEP_IMPORT(cuMemFree);
  LOCKSTEP_IMPORT(cuMemHostAlloc);
  LOCKSTEP_IMPORT(cuMemFreeHost);
  LOCKSTEP_IMPORT(cuMemcpyHtoDAsync);
  LOCKSTEP_IMPORT(cuMemcpyDtoHAsync);
  LOCKSTEP_IMPORT(cuMemcpyDtoDAsync);
  LOCKSTEP_IMPORT(cuMemcpyPeerAsync);

  LOCKSTEP_IMPORT(cuStreamCreate);
  LOCKSTEP_IMPORT(cuStreamDestroy);
  LOCKSTEP_IMPORT(cuStreamQuery);
  LOCKSTEP_IMPORT(cuStreamWaitEvent);
  LOCKSTEP_IMPORT(cuEventCreate);
  LOCKSTEP_IMPORT(cuEventDestroy);
  LOCKSTEP_IMPORT(cuEventRecord);
  LOCKSTEP_IMPORT(cuEventQuery);
  LOCKSTEP_IMPORT(cuEventSynchronize);

  LOCKSTEP_IMPORT(cuModuleLoadDataEx);
  LOCKSTEP_IMPORT(cuModuleUnload);
  LOCKSTEP_IMPORT(cuModuleGetFunction);
  LOCKSTEP_IMPORT(cuFuncGetAttribute);
  LOCKSTEP_IMPORT(cuLaunchKernel);

  /// Null before CUDA 12.4, whose headers also lack it.
  using parameter_query = CUresult(CUfunction, std::size_t index, std::size_t* offset,
                                   std::size_t* bytes);
  parameter_query* const cuFuncGetParamInfo = library.find<parameter_query>("cuFuncGetParamInfo");
};

/// Loads the driver at the first call. Throws LOCKSTEP_UNAVAILABLE.
const driver_api& driver();

/// The newest CUDA that the driver supports: 13 for 13.0.
int driver_major_version();

/// "`doing`: out of memory (CUDA_ERROR_OUT_OF_MEMORY)", with the status that fits the result.
failure failure_of(CUresult result, std::string_view doing);

inline void check(CUresult result, std::string_view doing) {
  if (result != CUDA_SUCCESS) throw failure_of(result, doing);
}

}  // namespace lockstep::cuda
