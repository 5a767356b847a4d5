#include "kernel.hpp"

#include <cstdint>
#include <span>

#include "device.hpp"
#include "memory.hpp"
#include "stream.hpp"

namespace lockstep::cuda {
namespace {

using argument_list = std::span<const lockstep_argument* const>;

// Only a query past the last parameter shows how many there are.
std::optional<std::vector<std::size_t>> parameter_bytes_of(CUfunction function) {
  if (driver().cuFuncGetParamInfo == nullptr) return std::nullopt;
  std::vector<std::size_t> sizes;
  for (;;) {
    std::size_t offset = 0;
    std::size_t bytes = 0;
    const CUresult result = driver().cuFuncGetParamInfo(function, sizes.size(), &offset, &bytes);
    if (result == CUDA_ERROR_INVALID_VALUE) return sizes;
    if (result == CUDA_ERROR_NOT_SUPPORTED) return std::nullopt;
    check(result, "asking about a kernel's parameters");
    sizes.push_back(bytes);
  }
}

bool is_pointer(const lockstep_argument& argument) {
  return argument.memory != nullptr || argument.value == nullptr;
}

const void* bytes_of(const lockstep_argument& argument) {
  static constexpr CUdeviceptr null = 0;
  if (argument.memory != nullptr) return &argument.memory->start.get();
  return argument.value != nullptr ? argument.value : &null;
}

// The driver reads as many arguments, and as many bytes of each, as the kernel takes.
void check_arguments(const lockstep_kernel& kernel, argument_list arguments) {
  if (!kernel.parameter_bytes) return;
  const std::vector<std::size_t>& wanted = *kernel.parameter_bytes;
  if (arguments.size() != wanted.size()) {
    throw failure(LOCKSTEP_INVALID, "kernel '" + kernel.name + "' takes " +
                                        std::to_string(wanted.size()) + " arguments, not " +
                                        std::to_string(arguments.size()));
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const std::size_t given = is_pointer(*arguments[i]) ? sizeof(CUdeviceptr) : arguments[i]->bytes;
    if (given == wanted[i]) continue;
    throw failure(LOCKSTEP_INVALID,
                  "argument " + std::to_string(i + 1) + " of kernel '" + kernel.name + "' takes " +
                      std::to_string(wanted[i]) + " bytes, not " +
                      (is_pointer(*arguments[i]) ? "a buffer" : std::to_string(given)));
  }
}

std::string shape_text(std::span<const std::uint32_t, 3> shape) {
  return std::to_string(shape[0]) + "x" + std::to_string(shape[1]) + "x" + std::to_string(shape[2]);
}

}  // namespace

lockstep_kernel kernel_in(const owned_module& code, const std::string& name) {
  const context_scope scope(code.context());
  CUfunction function = nullptr;
  const CUresult found = driver().cuModuleGetFunction(&function, code.get(), name.c_str());
  if (found == CUDA_ERROR_NOT_FOUND) {
    throw failure(LOCKSTEP_INVALID, "the program has no kernel '" + name +
                                        "'; one in CUDA C++ must be declared extern \"C\"");
  }
  check(found, "loading kernel '" + name + "'");

  int largest_group = 0;
  check(driver().cuFuncGetAttribute(&largest_group, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                    function),
        "asking about a kernel");
  return {name, function, largest_group, parameter_bytes_of(function)};
}

void launch(lockstep_stream* stream, const lockstep_launch* call) {
  const lockstep_kernel& kernel = *call->kernel;
  const argument_list arguments(call->arguments, call->argument_count);
  check_arguments(kernel, arguments);
  stream->arguments.clear();
  for (const lockstep_argument* each : arguments) stream->arguments.push_back(bytes_of(*each));

  const context_scope scope(stream->device.context);
  const auto& groups = call->groups;
  const auto& threads = call->threads;
  const CUresult result = driver().cuLaunchKernel(
      kernel.function, groups[0], groups[1], groups[2], threads[0], threads[1], threads[2],
      /*sharedMemBytes=*/0, stream->queue.get(), const_cast<void**>(stream->arguments.data()),
      /*extra=*/nullptr);
  if (result == CUDA_SUCCESS) return;
  throw failure_of(result, "launching kernel '" + kernel.name + "', which allows " +
                               std::to_string(kernel.largest_group) + " threads in a group, as " +
                               shape_text(groups) + " groups of " + shape_text(threads));
}

}  // namespace lockstep::cuda
