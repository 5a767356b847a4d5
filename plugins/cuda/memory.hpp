// Device and pinned memory, and the copies between them.
#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/plugin.h>

#include "context.hpp"

struct lockstep_memory {
  lockstep::cuda::owned<CUdeviceptr, &lockstep::cuda::driver_api::cuMemFree> start;
};

struct lockstep_pinned {
  lockstep::cuda::owned<void*, &lockstep::cuda::driver_api::cuMemFreeHost> start;
};

namespace lockstep::cuda {

inline CUdeviceptr pointer_to(const lockstep_address& address) noexcept {
  return address.memory->start.get() + address.offset;
}

void allocate(lockstep_device* device, std::uint64_t bytes, lockstep_memory** memory);
void allocate_pinned(lockstep_device* device, std::size_t bytes, lockstep_pinned** pinned,
                     void** data);

void upload(lockstep_stream* stream, const lockstep_address* to, const void* from,
            std::size_t bytes);
void download(lockstep_stream* stream, void* to, const lockstep_address* from, std::size_t bytes);
void copy(lockstep_stream* stream, const lockstep_address* to, const lockstep_address* from,
          std::uint64_t bytes);

}  // namespace lockstep::cuda
