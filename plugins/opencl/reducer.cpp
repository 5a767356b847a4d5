#include "opencl/reducer.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "opencl/memory.hpp"
#include "opencl/program.hpp"

namespace lockstep::opencl {
namespace {

// One size for all calls, since PoCL compiles a kernel again for each.
constexpr std::size_t reduction_group = 256;

// A kernel made for exactly one kind of call runs up to three times as fast, but takes most of a
// second to compile. Below this, the launch hides the difference.
constexpr std::uint64_t items_worth_a_variant = 1 << 15;

plugin::reduction_variant variant_for(const lockstep_reduction& call) {
  if (call.items >= items_worth_a_variant) return plugin::reduction_variant::exactly(call);
  return {.input_format = call.input_format};
}

}  // namespace

reducer::compiled& reducer::slot_for(const plugin::reduction_variant& variant) {
  const std::lock_guard lock(lookup_);
  return variants_[variant];
}

void reducer::compile(const plugin::reduction_variant& variant, compiled& slot) const {
  const hardware& traits = owner_.traits();
  std::string options;
  if (!traits.rounds_quotients_correctly && traits.has_double) options = "-DDIVIDE_IN_DOUBLE";
  for (const std::string& option : variant.compiler_options()) options += " " + option;

  const program source(owner_, LOCKSTEP_PORTABLE_SOURCE, plugin::reduction_source, options);
  slot.code = source.create_kernel("reduce");
  const auto largest = query<std::size_t>(cl().GetKernelWorkGroupInfo, CL_KERNEL_WORK_GROUP_SIZE,
                                          slot.code.get(), traits.id);
  slot.group = std::clamp<std::size_t>(largest, 1, reduction_group);
}

void reducer::reduce(stream& queue, const lockstep_reduction& call) {
  plugin::validate(call);
  const hardware& traits = owner_.traits();
  if (call.divisor != 1 && !traits.rounds_quotients_correctly && !traits.has_double) {
    throw failure(LOCKSTEP_UNSUPPORTED,
                  "the device has neither correctly rounded division nor double precision, so it "
                  "cannot take a mean to the CPU's bits");
  }
  const plugin::reduction_variant variant = variant_for(call);
  compiled& slot = slot_for(variant);
  const std::lock_guard lock(slot.use);
  if (!slot.code) compile(variant, slot);

  cl_uint next = 0;
  const auto pass = [&](std::size_t bytes, const void* value) {
    check(cl().SetKernelArg(slot.code.get(), next++, bytes, value), "set a reduction's argument");
  };
  const auto pass_values = [&](const auto&... values) { (pass(sizeof values, &values), ...); };
  const auto pass_address = [&](const lockstep_address* address) {
    cl_mem buffer = address != nullptr ? address->memory->get() : nullptr;
    pass(sizeof(cl_mem), static_cast<const void*>(&buffer));
    pass_values(address != nullptr ? address->offset : 0);
  };
  for (cl_uint i = 0; i < LOCKSTEP_MOST_INPUTS; ++i) {
    pass_address(i < call.input_count ? call.inputs[i] : nullptr);
  }
  pass_address(call.output);
  const plugin::reduction_split parts = plugin::split(call);
  pass_values(parts.head, parts.packs, parts.loose, call.input_count, call.output_format,
              call.operation, static_cast<float>(call.divisor));

  const std::size_t groups = (parts.threads + slot.group - 1) / slot.group;
  const std::array<std::size_t, 3> all{groups * slot.group, 1, 1};
  const std::array<std::size_t, 3> group{slot.group, 1, 1};
  queue.run(slot.code.get(), all.data(), group.data());
}

}  // namespace lockstep::opencl
