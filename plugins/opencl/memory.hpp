#pragma once

#include <cstddef>
#include <cstdint>

#include "opencl/device.hpp"

namespace lockstep::opencl {

/// A buffer that the device has found room for.
class memory {
 public:
  memory(device& owner, std::uint64_t bytes);
  memory(const memory&) = delete;
  memory& operator=(const memory&) = delete;
  ~memory();

  cl_mem get() const noexcept { return buffer_.get(); }

 private:
  device& owner_;
  std::uint64_t bytes_;
  owned<cl_mem> buffer_;
};

/// OpenCL's way to page-locked memory: a buffer that the driver allocates on the host, kept mapped.
class pinned_memory {
 public:
  pinned_memory(device& owner, std::size_t bytes);
  pinned_memory(const pinned_memory&) = delete;
  pinned_memory& operator=(const pinned_memory&) = delete;
  ~pinned_memory();

  void* data() const noexcept { return data_; }

 private:
  device& owner_;
  owned<cl_mem> buffer_;
  void* data_;
};

}  // namespace lockstep::opencl

struct lockstep_memory : lockstep::opencl::memory {
  using memory::memory;
};
