#include "opencl/kernel.hpp"

#include "opencl/memory.hpp"

namespace lockstep::opencl {
namespace {

[[noreturn]] void reject(const std::string& message) { throw failure(LOCKSTEP_INVALID, message); }

std::string spell_group(const std::array<std::size_t, 3>& group) {
  return std::to_string(group[0]) + " x " + std::to_string(group[1]) + " x " +
         std::to_string(group[2]);
}

}  // namespace

kernel::kernel(const program& source, const std::string& name)
    : name_(name), kernel_(source.create_kernel(name)) {
  const auto group_property = [&]<class T>(T& result, cl_kernel_work_group_info which) {
    result =
        query<T>(cl().GetKernelWorkGroupInfo, which, kernel_.get(), source.owner().traits().id);
  };
  group_property(largest_group_, CL_KERNEL_WORK_GROUP_SIZE);
  group_property(required_group_, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);

  const auto count = query<cl_uint>(cl().GetKernelInfo, CL_KERNEL_NUM_ARGS, kernel_.get());
  for (cl_uint i = 0; i < count; ++i) parameters_.push_back(inspect_parameter(i));
  measure_parameters(source);
}

kernel::parameter kernel::inspect_parameter(cl_uint index) const {
  const auto text = [&](cl_kernel_arg_info which) {
    return query<std::string>(cl().GetKernelArgInfo, which, kernel_.get(), index);
  };
  parameter found{.type = text(CL_KERNEL_ARG_TYPE_NAME), .name = text(CL_KERNEL_ARG_NAME)};
  const auto space = query<cl_kernel_arg_address_qualifier>(
      cl().GetKernelArgInfo, CL_KERNEL_ARG_ADDRESS_QUALIFIER, kernel_.get(), index);
  if (space == 0) return found;  // A driver need not keep signatures in its binaries.

  if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
    throw failure(LOCKSTEP_UNSUPPORTED,
                  mention(index, found) + " is __local; declare the array inside the kernel");
  }
  const bool is_image = found.type.starts_with("image") && found.type.ends_with("_t");
  const bool is_private = space == CL_KERNEL_ARG_ADDRESS_PRIVATE;
  if (is_private ? found.type == "sampler_t" : is_image) {
    throw failure(LOCKSTEP_UNSUPPORTED, mention(index, found) + " is neither a buffer nor a value");
  }
  found.takes = is_private ? parameter::kind::value : parameter::kind::buffer;
  return found;
}

// PoCL knows the sizes of built-in types only. For a struct or a typedef it takes any number of
// bytes, and the kernel reads past them.
void kernel::measure_parameters(const program& source) {
  std::vector<cl_uint> unchecked;
  std::vector<std::string> types;
  for (cl_uint i = 0; i < parameters_.size(); ++i) {
    const auto accepts = [&](std::size_t bytes) {
      const cl_ulong zero = 0;
      return cl().SetKernelArg(kernel_.get(), i, bytes, &zero) == CL_SUCCESS;
    };
    if (parameters_[i].takes == parameter::kind::value && accepts(1) && accepts(2)) {
      unchecked.push_back(i);
      types.push_back(parameters_[i].type);
    }
  }
  if (unchecked.empty()) return;
  const std::vector<std::size_t> sizes = source.sizes_of(types);
  for (std::size_t i = 0; i < sizes.size(); ++i) parameters_[unchecked[i]].bytes = sizes[i];
}

void kernel::launch(stream& queue, const lockstep_launch& call) {
  if (call.argument_count != parameters_.size()) {
    reject("kernel '" + name_ + "' takes " + std::to_string(parameters_.size()) +
           (parameters_.size() == 1 ? " argument, not " : " arguments, not ") +
           std::to_string(call.argument_count));
  }
  const std::array<std::size_t, 3> group{call.threads[0], call.threads[1], call.threads[2]};
  check_group(group);
  const std::array<std::size_t, 3> all{group[0] * call.groups[0], group[1] * call.groups[1],
                                       group[2] * call.groups[2]};

  const std::lock_guard lock(arguments_);
  for (cl_uint i = 0; i < call.argument_count; ++i) set_argument(i, *call.arguments[i]);
  queue.run(kernel_.get(), all.data(), group.data());
}

void kernel::check_group(const std::array<std::size_t, 3>& group) const {
  if (required_group_[0] != 0 && group != required_group_) {
    reject("kernel '" + name_ + "' requires groups of " + spell_group(required_group_) +
           " threads, not " + spell_group(group));
  }
  // The first test keeps the second from overflowing.
  if (group[0] * group[1] > largest_group_ || group[0] * group[1] * group[2] > largest_group_) {
    reject("kernel '" + name_ + "' can have " + std::to_string(largest_group_) +
           " threads in a group, not " + spell_group(group));
  }
}

void kernel::set_argument(cl_uint index, const lockstep_argument& argument) {
  const parameter& wanted = parameters_[index];
  const auto reject_size = [&](std::size_t bytes) {
    reject(mention(index, wanted) + " does not have the " + std::to_string(bytes) +
           " bytes that were given; pass a value of exactly that type");
  };
  cl_mem buffer = argument.memory != nullptr ? argument.memory->get() : nullptr;
  const auto* value = static_cast<const void*>(&buffer);
  std::size_t bytes = sizeof(cl_mem);
  if (argument.memory == nullptr && argument.value != nullptr) {
    if (wanted.takes == parameter::kind::buffer) {
      reject(mention(index, wanted) + " takes a buffer, but was given a value");
    }
    value = argument.value;
    bytes = argument.bytes;
    if (wanted.bytes != 0 && wanted.bytes != bytes) reject_size(bytes);
  } else if (wanted.takes == parameter::kind::value) {
    reject(mention(index, wanted) + " takes a value, but was given a buffer");
  }

  const cl_int code = cl().SetKernelArg(kernel_.get(), index, bytes, value);
  if (code == CL_INVALID_ARG_SIZE) reject_size(bytes);
  if (code != CL_SUCCESS) fail(code, "set " + mention(index, wanted));
}

std::string kernel::mention(cl_uint index, const parameter& which) const {
  const std::string declaration =
      which.type.empty() ? "" : " (" + which.type + " " + which.name + ")";
  return "argument " + std::to_string(index + 1) + declaration + " of kernel '" + name_ + "'";
}

}  // namespace lockstep::opencl
