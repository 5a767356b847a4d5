#include "opencl/multiplier.hpp"

#include <array>

#include "common/product.hpp"
#include "opencl/memory.hpp"
#include "opencl/program.hpp"

namespace lockstep::opencl {

void multiplier::multiply(stream& queue, const lockstep_product& call) {
  const plugin::product_tile tile =
      owner_.traits().kind == hardware::category::cpu ? plugin::cpu_tile : plugin::gpu_tile;
  const std::lock_guard lock(use_);
  if (!code_) {
    code_ =
        program(owner_, LOCKSTEP_PORTABLE_SOURCE, plugin::product_source, tile.compiler_options())
            .create_kernel("multiply");
  }

  cl_uint next = 0;
  const auto pass = [&](std::size_t bytes, const void* value) {
    check(cl().SetKernelArg(code_.get(), next++, bytes, value), "set a product's argument");
  };
  const plugin::product_job job(call);
  pass(sizeof job, &job);
  for (const lockstep_address* matrix : {call.left, call.right, call.output}) {
    cl_mem buffer = matrix->memory->get();
    pass(sizeof(cl_mem), static_cast<const void*>(&buffer));
  }

  const std::array<std::size_t, 3> all{std::size_t{tile.groups_for(call)} * tile.threads, 1, 1};
  const std::array<std::size_t, 3> group{tile.threads, 1, 1};
  queue.run(code_.get(), all.data(), group.data());
}

}  // namespace lockstep::opencl
