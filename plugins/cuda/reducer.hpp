// The built-in reductions, which nvcc compiles ahead of time, so that they need no NVRTC.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include <lockstep/plugin.h>

#include "image.hpp"
#include "kernel.hpp"

namespace lockstep::cuda {

/// The fatbin that reductions.cmake builds.
std::string_view reduction_image() noexcept;

/// A device's reduction kernels, loaded at the first use. Any thread may use it.
class reducer {
 public:
  explicit reducer(CUcontext context) : context_(context) {}

  lockstep_kernel& kernel_for(const lockstep_reduction& call);

 private:
  CUcontext context_;
  std::mutex mutex_;
  std::optional<owned_module> code_;
  std::vector<lockstep_kernel> kernels_;
};

void reduce(lockstep_stream* stream, const lockstep_reduction* call);

}  // namespace lockstep::cuda
