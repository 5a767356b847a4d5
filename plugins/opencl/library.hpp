// OpenCL 1.2, loaded at run time: its functions, its error codes, and owners for its objects.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include <CL/cl.h>

#include "common/errors.hpp"

namespace lockstep::opencl {

using plugin::failure;

// clang-format off
#define LOCKSTEP_OPENCL_FUNCTIONS(F)                                                        \
  F(GetPlatformIDs) F(GetPlatformInfo) F(GetDeviceIDs) F(GetDeviceInfo)                     \
  F(CreateContext) F(ReleaseContext)                                                        \
  F(CreateCommandQueue) F(ReleaseCommandQueue) F(Flush) F(Finish)                           \
  F(CreateBuffer) F(ReleaseMemObject) F(EnqueueMigrateMemObjects)                           \
  F(EnqueueMapBuffer) F(EnqueueUnmapMemObject)                                              \
  F(EnqueueReadBuffer) F(EnqueueWriteBuffer) F(EnqueueCopyBuffer)                           \
  F(EnqueueMarkerWithWaitList) F(EnqueueBarrierWithWaitList)                                \
  F(GetEventInfo) F(WaitForEvents) F(ReleaseEvent)                                          \
  F(CreateProgramWithSource) F(CreateProgramWithBinary) F(BuildProgram) F(ReleaseProgram)   \
  F(GetProgramInfo) F(GetProgramBuildInfo)                                                  \
  F(CreateKernel) F(ReleaseKernel) F(GetKernelInfo) F(GetKernelArgInfo)                     \
  F(GetKernelWorkGroupInfo) F(SetKernelArg) F(EnqueueNDRangeKernel)
// clang-format on

struct library {
#define LOCKSTEP_DECLARE(name) decltype(&cl##name) name;  // NOLINT(bugprone-macro-parentheses)
  LOCKSTEP_OPENCL_FUNCTIONS(LOCKSTEP_DECLARE)
#undef LOCKSTEP_DECLARE
};

/// `cl().Finish` is `clFinish`. The first call loads the library, or throws.
const library& cl();

/// "CL_OUT_OF_RESOURCES" for -5.
std::string name_of(cl_int code);

/// Throws "cannot ACTION: CODE", with the status that is nearest to the code.
[[noreturn]] void fail(cl_int code, std::string_view action);

inline void check(cl_int code, std::string_view action) {
  if (code != CL_SUCCESS) fail(code, action);
}

struct releaser {
  void operator()(cl_context object) const noexcept { cl().ReleaseContext(object); }
  void operator()(cl_command_queue object) const noexcept { cl().ReleaseCommandQueue(object); }
  void operator()(cl_mem object) const noexcept { cl().ReleaseMemObject(object); }
  void operator()(cl_event object) const noexcept { cl().ReleaseEvent(object); }
  void operator()(cl_program object) const noexcept { cl().ReleaseProgram(object); }
  void operator()(cl_kernel object) const noexcept { cl().ReleaseKernel(object); }
};

template <class Handle>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, releaser>;

/// Calls a `clCreate` function, and adds its last argument.
template <class Function, class... Arguments>
auto create(std::string_view action, Function function, Arguments... arguments) {
  cl_int code = CL_SUCCESS;
  const auto object = function(arguments..., &code);
  check(code, action);
  return owned<std::remove_const_t<decltype(object)>>(object);
}

/// Asks a `clGetInfo` function for a property. Gives `T{}` if the driver does not have it.
template <class T, class Function, class... Subject>
T query(Function function, cl_uint property, Subject... subject) {
  if constexpr (std::is_same_v<T, std::string>) {
    std::size_t bytes = 0;
    if (function(subject..., property, 0, nullptr, &bytes) != CL_SUCCESS) return {};
    std::string text(bytes, '\0');
    if (function(subject..., property, bytes, text.data(), nullptr) != CL_SUCCESS) return {};
    text.erase(text.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
    return text;
  } else {
    T value{};
    if (function(subject..., property, sizeof value, &value, nullptr) != CL_SUCCESS) return {};
    return value;
  }
}

}  // namespace lockstep::opencl
