#include "opencl/memory.hpp"

#include <string>

namespace lockstep::opencl {
namespace {

void check_allocation(device& owner, cl_int code, std::uint64_t bytes) {
  if (code == CL_SUCCESS) return;
  // Drivers differ in what they call a lack of memory.
  if (code == CL_OUT_OF_RESOURCES || code == CL_INVALID_BUFFER_SIZE || code == CL_MAP_FAILURE) {
    code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  }
  owner.diagnose(code, "allocate " + std::to_string(bytes) + " bytes");
}

owned<cl_mem> create_buffer(device& owner, cl_mem_flags flags, std::uint64_t bytes) {
  cl_int code = CL_SUCCESS;
  owned<cl_mem> buffer(cl().CreateBuffer(owner.context(), flags, bytes, nullptr, &code));
  check_allocation(owner, code, bytes);
  return buffer;
}

// A plain buffer gets its memory at first use, which is too late to hear that there is none.
owned<cl_mem> create_resident_buffer(device& owner, std::uint64_t bytes) {
  // Host memory is allocated at once, and it is all that a CPU has.
  if (owner.traits().kind == hardware::category::cpu) {
    return create_buffer(owner, CL_MEM_ALLOC_HOST_PTR, bytes);
  }

  owned<cl_mem> buffer = create_buffer(owner, CL_MEM_READ_WRITE, bytes);
  cl_mem handle = buffer.get();
  cl_int code = cl().EnqueueMigrateMemObjects(
      owner.chores(), 1, &handle, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr, nullptr);
  if (code == CL_SUCCESS) code = cl().Finish(owner.chores());
  check_allocation(owner, code, bytes);
  return buffer;
}

}  // namespace

memory::memory(device& owner, std::uint64_t bytes) : owner_(owner), bytes_(bytes) {
  owner.reserve(bytes);
  try {
    buffer_ = create_resident_buffer(owner, bytes);
  } catch (...) {
    owner.unreserve(bytes);
    throw;
  }
}

memory::~memory() { owner_.unreserve(bytes_); }

pinned_memory::pinned_memory(device& owner, std::size_t bytes) : owner_(owner) {
  owner.throw_if_lost();
  buffer_ = create_buffer(owner, CL_MEM_ALLOC_HOST_PTR, bytes);
  cl_int code = CL_SUCCESS;
  data_ = cl().EnqueueMapBuffer(owner.chores(), buffer_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                0, bytes, 0, nullptr, nullptr, &code);
  check_allocation(owner, code, bytes);
}

pinned_memory::~pinned_memory() {
  cl().EnqueueUnmapMemObject(owner_.chores(), buffer_.get(), data_, 0, nullptr, nullptr);
  cl().Finish(owner_.chores());
}

}  // namespace lockstep::opencl
