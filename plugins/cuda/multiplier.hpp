// Matrix products: by cuBLAS, or without it by the kernel that OpenCL's GPUs run.
#pragma once

#include <mutex>
#include <optional>

#include <lockstep/plugin.h>

#include "image.hpp"
#include "kernel.hpp"

namespace lockstep::cuda {

/// A device's own kernel for products, compiled at the first use. Any thread may use it.
class multiplier {
 public:
  lockstep_kernel& kernel_for(const lockstep_device& device);

 private:
  std::mutex mutex_;
  std::optional<owned_module> code_;
  lockstep_kernel kernel_{};
};

void multiply(lockstep_stream* stream, const lockstep_product* call);

}  // namespace lockstep::cuda
