#include "driver.hpp"

#include <string>

namespace lockstep::cuda {
namespace {

/// Whether all later work in the context fails too.
bool is_sticky(CUresult result) {
  // A new driver returns these whatever the headers' age.
  constexpr int contained = 226;
  constexpr int tensor_memory_leak = 721;

  switch (static_cast<int>(result)) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CUDA_ERROR_EXTERNAL_DEVICE:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
    case CUDA_ERROR_DEINITIALIZED:
    case contained:
    case tensor_memory_leak:
      return true;
    default:
      return false;
  }
}

lockstep_status status_of(CUresult result) {
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
      return LOCKSTEP_OUT_OF_MEMORY;
    case CUDA_ERROR_INVALID_VALUE:
    case CUDA_ERROR_INVALID_DEVICE:
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_INVALID_SOURCE:
    case CUDA_ERROR_NOT_FOUND:
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
      return LOCKSTEP_INVALID;
    case CUDA_ERROR_INVALID_PTX:
      return LOCKSTEP_COMPILE_FAILED;
    case CUDA_ERROR_NOT_SUPPORTED:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
      return LOCKSTEP_UNSUPPORTED;
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
      return LOCKSTEP_UNAVAILABLE;
    default:
      return is_sticky(result) ? LOCKSTEP_DEVICE_LOST : LOCKSTEP_FAILED;
  }
}

std::string text_of(CUresult result) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (driver().cuGetErrorName(result, &name) != CUDA_SUCCESS ||
      driver().cuGetErrorString(result, &meaning) != CUDA_SUCCESS) {
    return "CUDA error " + std::to_string(result);
  }
  return std::string(meaning) + " (" + name + ")";
}

}  // namespace

const driver_api& driver() {
  static const driver_api api{{"the NVIDIA driver", "LOCKSTEP_CUDA_DRIVER", {"libcuda.so.1"}}};
  return api;
}

int driver_major_version() {
  int version = 0;
  check(driver().cuDriverGetVersion(&version), "asking the driver's version");
  return version / 1000;
}

failure failure_of(CUresult result, std::string_view doing) {
  std::string message = std::string(doing) + ": " + text_of(result);
  if (is_sticky(result)) {
    message += "; earlier work may be the cause, and CUDA needs a new process to recover";
  }
  return {status_of(result), message};
}

}  // namespace lockstep::cuda
