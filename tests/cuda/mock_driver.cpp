// libcuda on host memory. It is built on NVIDIA's header, so it has the same symbols and types.

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>

#include "mock.hpp"

namespace mock {

machine& state() {
  static machine only;
  return only;
}

std::mutex& state_mutex() {
  static std::mutex only;
  return only;
}

std::vector<CUcontext>& context_stack() {
  thread_local std::vector<CUcontext> stack;
  return stack;
}

}  // namespace mock

namespace {

using mock::context_stack;
using mock::state;

CUcontext current() { return context_stack().empty() ? nullptr : context_stack().back(); }
CUcontext context_of(CUdevice gpu) { return &state().gpus.at(static_cast<std::size_t>(gpu)); }

/// A call that an injected failure can hit. `body` returns a result, or nothing for success.
template <class Body>
CUresult call(const Body& body) {
  const std::scoped_lock lock(mock::state_mutex());
  if (state().calls_until_failure-- == 0) return CUDA_ERROR_UNKNOWN;
  if constexpr (std::is_void_v<decltype(body())>) {
    body();
    return CUDA_SUCCESS;
  } else {
    return body();
  }
}

template <class Body>
CUresult call_in_context(const Body& body) {
  if (current() == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  return current()->fault != CUDA_SUCCESS ? current()->fault : call(body);
}

template <class Object>
Object* born(Object* object) {
  state().alive[object] = current();
  return object;
}

bool is_in(CUcontext context, const void* object) {
  const auto found = state().alive.find(object);
  return state().require(found != state().alive.end() && found->second == context,
                         "an object is dead, or of another context");
}

bool is_here(const void* object) { return is_in(current(), object); }

CUresult destroy(const void* object) {
  const std::scoped_lock lock(mock::state_mutex());
  if (!is_here(object)) return CUDA_ERROR_INVALID_HANDLE;
  state().alive.erase(object);
  return current()->fault;
}

void* host(CUdeviceptr pointer) { return std::bit_cast<void*>(pointer); }

bool is_allocated(CUcontext context, CUdeviceptr first, std::size_t bytes) {
  const auto block = std::make_reverse_iterator(state().allocations.upper_bound(first));
  const bool fits =
      block != state().allocations.rend() && first + bytes <= block->first + block->second;
  return state().require(fits, "a copy is out of bounds") && is_in(context, host(block->first));
}

// Aligned as CUDA aligns, and no longer than asked, so that AddressSanitizer sees an overrun.
CUresult allocate(void** start, std::size_t bytes) {
  if (bytes > mock::memory_bytes || posix_memalign(start, 256, bytes) != 0) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  std::memset(born(*start), 0, bytes);
  return CUDA_SUCCESS;
}

bool is_stuck(CUstream stream) {
  return stream != nullptr &&
         (stream->is_stuck || std::ranges::any_of(stream->comes_after, &CUstream_st::is_stuck));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUresult cuInit(unsigned /*flags*/) { return state().start; }

CUresult cuDriverGetVersion(int* version) {
  return call([&] { *version = state().version; });
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : nullptr;
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult /*error*/, const char** text) {
  *text = "a bad access";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  return call([&] { *count = static_cast<int>(state().gpus.size()); });
}

CUresult cuDeviceGet(CUdevice* gpu, int ordinal) {
  return call([&] { *gpu = ordinal; });
}

CUresult cuDeviceGetName(char* name, int room, CUdevice gpu) {
  return call([&] { std::snprintf(name, static_cast<std::size_t>(room), "Mock %d", gpu); });
}

CUresult cuDeviceGetPCIBusId(char* id, int room, CUdevice gpu) {
  std::snprintf(id, static_cast<std::size_t>(room), "0000:%02X:00.0", 0x3a + gpu);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice gpu) {
  const std::map<CUdevice_attribute, int> known{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, context_of(gpu)->architecture / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, context_of(gpu)->architecture % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024}};
  return call([&] { *value = known.at(which); });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*gpu*/) {
  return call([&] { *bytes = mock::memory_bytes; });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice gpu, CUdevice peer) {
  *can = gpu != peer && context_of(gpu)->has_peers && context_of(peer)->has_peers;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice gpu) {
  return call([&] { ++(*context = context_of(gpu))->retained; });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice gpu) {
  const std::scoped_lock lock(mock::state_mutex());
  state().require(context_of(gpu)->retained-- > 0, "a context is released too often");
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  const std::scoped_lock lock(mock::state_mutex());
  state().require(context->retained > 0, "a released context is entered");
  context_stack().push_back(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  if (context_stack().empty()) return CUDA_ERROR_INVALID_CONTEXT;
  *context = current();
  context_stack().pop_back();
  return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned /*flags*/) {
  return call_in_context([&] {
    state().require(peer != current() && peer->has_peers && current()->has_peers, "no such peer");
    return current()->peers.insert(peer).second ? CUDA_SUCCESS
                                                : CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
  });
}

CUresult cuMemAlloc(CUdeviceptr* pointer, std::size_t bytes) {
  return call_in_context([&] {
    void* start = nullptr;
    const CUresult result = allocate(&start, bytes);
    if (result == CUDA_SUCCESS) {
      *pointer = std::bit_cast<CUdeviceptr>(start);
      state().allocations[*pointer] = bytes;
    }
    return result;
  });
}

CUresult cuMemFree(CUdeviceptr pointer) {
  {
    const std::scoped_lock lock(mock::state_mutex());
    state().require(state().allocations.erase(pointer) == 1, "other memory is freed as a GPU's");
  }
  return cuMemFreeHost(host(pointer));
}

CUresult cuMemHostAlloc(void** start, std::size_t bytes, unsigned flags) {
  return call_in_context([&] {
    state().require(flags == CU_MEMHOSTALLOC_PORTABLE, "memory is pinned for only one context");
    return allocate(start, bytes);
  });
}

CUresult cuMemFreeHost(void* start) {
  const CUresult result = destroy(start);
  std::free(start);
  return result;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return call_in_context([&] {
    if (is_here(stream) && is_allocated(current(), to, bytes)) std::memcpy(host(to), from, bytes);
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return call_in_context([&] {
    if (is_here(stream) && is_allocated(current(), from, bytes)) std::memcpy(to, host(from), bytes);
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return cuMemcpyPeerAsync(to, current(), from, current(), bytes, stream);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext here, CUdeviceptr from, CUcontext there,
                           std::size_t bytes, CUstream stream) {
  return call_in_context([&] {
    if (here != there) {
      state().require(here->peers.contains(there), "a peer's memory is read without access");
      ++state().peer_copies;
    }
    if (is_here(stream) && is_allocated(here, to, bytes) && is_allocated(there, from, bytes)) {
      std::memcpy(host(to), host(from), bytes);
    }
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return call_in_context([&] { (*stream = born(&state().streams.emplace_back()))->flags = flags; });
}

CUresult cuStreamDestroy(CUstream stream) { return destroy(stream); }

CUresult cuStreamQuery(CUstream stream) {
  return call_in_context([&] {
    return is_here(stream) && (stream->is_slow || is_stuck(stream)) ? CUDA_ERROR_NOT_READY
                                                                    : CUDA_SUCCESS;
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return call_in_context([&] {
    if (is_here(stream) && is_here(event)) stream->comes_after.push_back(event->stream);
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return call_in_context([&] { (*event = born(&state().events.emplace_back()))->flags = flags; });
}

CUresult cuEventDestroy(CUevent event) { return destroy(event); }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return call_in_context([&] {
    if (is_here(event) && is_here(stream)) event->stream = stream;
  });
}

CUresult cuEventQuery(CUevent event) {
  return call_in_context([&] {
    return is_here(event) && is_stuck(event->stream) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return call_in_context([&] {
    state().require(!is_stuck(event->stream), "a thread sleeps for a collective that never ends");
    if ((event->flags & CU_EVENT_BLOCKING_SYNC) != 0) ++state().sleeps;
    event->stream->is_slow = false;
  });
}

CUresult cuModuleLoadDataEx(CUmodule* loaded, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  return call_in_context([&] {
    const std::string bytes = mock::image_at(static_cast<const char*>(image));
    const auto signatures = mock::signatures_in(bytes);
    if (signatures.empty()) {
      const auto value_of = [&](CUjit_option option) {
        return values[std::find(options, options + count, option) - options];
      };
      std::snprintf(static_cast<char*>(value_of(CU_JIT_ERROR_LOG_BUFFER)),
                    std::bit_cast<std::size_t>(value_of(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)),
                    "ptxas: no entry");
      return CUDA_ERROR_INVALID_PTX;
    }
    CUmodule made = *loaded = born(&state().modules.emplace_back());
    made->image = bytes;
    for (const auto& [name, sizes] : signatures) made->functions[name] = {made, name, sizes};
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleUnload(CUmodule loaded) { return destroy(loaded); }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule loaded, const char* name) {
  return call_in_context([&] {
    if (!is_here(loaded) || !loaded->functions.contains(name)) return CUDA_ERROR_NOT_FOUND;
    *function = &loaded->functions[name];
    return CUDA_SUCCESS;
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute /*which*/, CUfunction /*function*/) {
  return call_in_context([&] { *value = 1024; });
}

extern "C" CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offset,
                                       std::size_t* bytes) {
  return call_in_context([&] {
    if (!state().tells_parameters) return CUDA_ERROR_NOT_SUPPORTED;
    if (index >= function->parameter_bytes.size()) return CUDA_ERROR_INVALID_VALUE;
    *offset = 0;
    *bytes = function->parameter_bytes[index];
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned groups_x, unsigned groups_y,
                        unsigned groups_z, unsigned x, unsigned y, unsigned z,
                        unsigned /*shared_bytes*/, CUstream stream, void** arguments,
                        void** /*extra*/) {
  return call_in_context([&] {
    if (!is_here(stream) || !is_here(function->owner)) return CUDA_ERROR_INVALID_HANDLE;
    if (x * y * z > 1024 || z > 64 || groups_x == 0 || std::max(groups_y, groups_z) > 65535) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    mock::launch made{function->name, {groups_x, groups_y, groups_z}, {x, y, z}, {}};
    for (const std::size_t bytes : function->parameter_bytes) {
      made.arguments.emplace_back(static_cast<const char*>(*arguments++), bytes);
    }
    state().launches.push_back(std::move(made));
    return CUDA_SUCCESS;
  });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
