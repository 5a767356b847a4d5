#include "opencl/device.hpp"

#include <array>

namespace lockstep::opencl {
namespace {

owned<cl_context> create_context(const hardware& traits) {
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(traits.platform), 0};
  return create("create a context", cl().CreateContext, properties.data(), 1U, &traits.id, nullptr,
                nullptr);
}

}  // namespace

device::device(const hardware& traits)
    : traits_(traits), context_(create_context(traits)), chores_(create_queue()) {}

owned<cl_command_queue> device::create_queue() const {
  throw_if_lost();
  return create("create a queue", cl().CreateCommandQueue, context(), traits_.id, 0U);
}

void device::reserve(std::uint64_t bytes) {
  throw_if_lost();
  const auto refuse = [&](const std::string& reason) {
    throw failure(LOCKSTEP_OUT_OF_MEMORY,
                  "cannot allocate " + std::to_string(bytes) + " bytes: " + reason);
  };
  if (bytes > traits_.largest_allocation) {
    refuse("the largest allocation is " + std::to_string(traits_.largest_allocation));
  }
  std::uint64_t before = reserved_;
  do {
    if (bytes > traits_.memory_bytes - before) {
      refuse(std::to_string(before) + " of " + std::to_string(traits_.memory_bytes) +
             " are in use");
    }
  } while (!reserved_.compare_exchange_weak(before, before + bytes));
}

void device::throw_if_lost() const {
  if (const cl_int code = lost_with_; code != CL_SUCCESS) {
    throw failure(LOCKSTEP_DEVICE_LOST, "the device was lost earlier, with " + name_of(code));
  }
}

void device::diagnose(cl_int code, std::string_view action) {
  throw_if_lost();
  if (responds()) fail(code, action);
  lost_with_ = code;
  throw failure(LOCKSTEP_DEVICE_LOST,
                "cannot " + std::string(action) + ": the device was lost, with " + name_of(code));
}

bool device::responds() const noexcept {
  cl_event marker = nullptr;
  if (cl().EnqueueMarkerWithWaitList(chores(), 0, nullptr, &marker) != CL_SUCCESS) return false;
  const owned<cl_event> owner(marker);
  return cl().WaitForEvents(1, &marker) == CL_SUCCESS;
}

}  // namespace lockstep::opencl
