#include "memory.hpp"

#include <string>

#include "device.hpp"
#include "stream.hpp"

namespace lockstep::cuda {

void allocate(lockstep_device* device, std::uint64_t bytes, lockstep_memory** memory) {
  const auto create = [&](CUdeviceptr* start) {
    check(driver().cuMemAlloc(start, bytes), "allocating " + std::to_string(bytes) + " bytes");
  };
  *memory = new lockstep_memory{{device->context, create}};
}

void allocate_pinned(lockstep_device* device, std::size_t bytes, lockstep_pinned** pinned,
                     void** data) {
  // Portable, so that a copy staged between two GPUs is direct at both ends.
  const auto create = [&](void** start) {
    check(driver().cuMemHostAlloc(start, bytes, CU_MEMHOSTALLOC_PORTABLE),
          "pinning " + std::to_string(bytes) + " bytes");
  };
  *pinned = new lockstep_pinned{{device->context, create}};
  *data = (*pinned)->start.get();
}

void upload(lockstep_stream* stream, const lockstep_address* to, const void* from,
            std::size_t bytes) {
  const context_scope scope(stream->device.context);
  check(driver().cuMemcpyHtoDAsync(pointer_to(*to), from, bytes, stream->queue.get()),
        "copying from the host");
}

void download(lockstep_stream* stream, void* to, const lockstep_address* from, std::size_t bytes) {
  const context_scope scope(stream->device.context);
  check(driver().cuMemcpyDtoHAsync(to, pointer_to(*from), bytes, stream->queue.get()),
        "copying to the host");
}

void copy(lockstep_stream* stream, const lockstep_address* to, const lockstep_address* from,
          std::uint64_t bytes) {
  CUcontext here = stream->device.context;
  CUcontext there = from->memory->start.context();
  const context_scope scope(here);
  if (there == here) {
    check(
        driver().cuMemcpyDtoDAsync(pointer_to(*to), pointer_to(*from), bytes, stream->queue.get()),
        "copying within the device");
  } else {
    check(driver().cuMemcpyPeerAsync(pointer_to(*to), here, pointer_to(*from), there, bytes,
                                     stream->queue.get()),
          "copying from a peer");
  }
}

}  // namespace lockstep::cuda
