#include "nccl.hpp"

#include <array>
#include <string>

#include "common/errors.hpp"

namespace lockstep::cuda {

const nccl_api& nccl() {
  static const nccl_api api{
      {"NCCL", "LOCKSTEP_NCCL", in_toolkit(std::array<std::string, 1>{"libnccl.so.2"})}};
  return api;
}

void check(ncclResult_t result, std::string_view doing) {
  if (result == ncclSuccess) return;
  std::string message = std::string(doing) + ": " + nccl().ncclGetErrorString(result);
  const char* const details = nccl().ncclGetLastError(nullptr);
  if (details != nullptr && *details != '\0')
    message += std::string("; NCCL last said: ") + details;
  throw plugin::failure(LOCKSTEP_FAILED, message);
}

}  // namespace lockstep::cuda
