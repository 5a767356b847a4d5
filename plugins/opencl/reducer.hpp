#pragma once

#include <cstddef>
#include <map>
#include <mutex>

#include "common/reduction.hpp"
#include "opencl/device.hpp"
#include "opencl/stream.hpp"

namespace lockstep::opencl {

/// A device's built-in reductions. Variants of the kernel are compiled when they are first needed.
class reducer {
 public:
  explicit reducer(const device& owner) : owner_(owner) {}

  void reduce(stream& queue, const lockstep_reduction& call);

 private:
  struct compiled {
    std::mutex use;  ///< Held while it is compiled, and while its arguments are set.
    owned<cl_kernel> code;
    std::size_t group = 0;
  };

  compiled& slot_for(const plugin::reduction_variant& variant);
  void compile(const plugin::reduction_variant& variant, compiled& slot) const;

  const device& owner_;
  std::mutex lookup_;
  std::map<plugin::reduction_variant, compiled> variants_;
};

}  // namespace lockstep::opencl
