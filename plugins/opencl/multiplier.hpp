#pragma once

#include <mutex>

#include "opencl/device.hpp"
#include "opencl/stream.hpp"

namespace lockstep::opencl {

/// A device's matrix products. The kernel for its kind of hardware is compiled at the first one.
class multiplier {
 public:
  explicit multiplier(const device& owner) : owner_(owner) {}

  void multiply(stream& queue, const lockstep_product& call);

 private:
  const device& owner_;
  std::mutex use_;  ///< Held while the kernel is compiled, and while its arguments are set.
  owned<cl_kernel> code_;
};

}  // namespace lockstep::opencl
