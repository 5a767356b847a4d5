#include "multiplier.hpp"

#include <array>
#include <utility>

#include "common/product.hpp"
#include "cublas.hpp"
#include "device.hpp"
#include "nvrtc.hpp"
#include "stream.hpp"

namespace lockstep::cuda {
namespace {

void multiply_by_own_kernel(lockstep_stream& stream, const lockstep_product& call) {
  const plugin::product_job job(call);
  const auto memory_of = [](const lockstep_address* matrix) {
    return lockstep_argument{sizeof(lockstep_argument), matrix->memory, nullptr, 0};
  };
  const lockstep_argument shape{sizeof shape, nullptr, &job, sizeof job};
  const lockstep_argument left = memory_of(call.left);
  const lockstep_argument right = memory_of(call.right);
  const lockstep_argument output = memory_of(call.output);
  const std::array arguments{&shape, &left, &right, &output};
  const lockstep_launch work{.size = sizeof work,
                             .kernel = &stream.device.multiplier.kernel_for(stream.device),
                             .groups = {plugin::gpu_tile.groups_for(call), 1, 1},
                             .threads = {plugin::gpu_tile.threads, 1, 1},
                             .arguments = arguments.data(),
                             .argument_count = arguments.size()};
  launch(&stream, &work);
}

}  // namespace

lockstep_kernel& multiplier::kernel_for(const lockstep_device& device) {
  const std::scoped_lock lock(mutex_);
  if (!code_) {
    owned_module code =
        load_image(device.context, compile_image(architecture_of(device), LOCKSTEP_PORTABLE_SOURCE,
                                                 plugin::product_source,
                                                 plugin::gpu_tile.compiler_options().c_str()));
    kernel_ = kernel_in(code, "multiply");
    code_.emplace(std::move(code));
  }
  return kernel_;
}

void multiply(lockstep_stream* stream, const lockstep_product* call) {
  if (!has_cublas()) return multiply_by_own_kernel(*stream, *call);
  if (!stream->cublas) stream->cublas.emplace(stream->device.context, stream->queue.get());
  stream->cublas->multiply(*call);
}

}  // namespace lockstep::cuda
