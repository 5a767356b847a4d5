#include "opencl/library.hpp"

#include <dlfcn.h>

namespace lockstep::opencl {
namespace {

library load_library() {
  // Never closed: drivers start threads, and keep them to the end.
  void* const file = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  if (file == nullptr) {
    throw failure(LOCKSTEP_UNAVAILABLE,
                  std::string(dlerror()) +  // NOLINT(concurrency-mt-unsafe): it is per thread
                      "; install an OpenCL loader and a driver, such as Debian's "
                      "ocl-icd-libopencl1 and pocl-opencl-icd");
  }
  const auto find = [&]<class Function>(Function& function, const std::string& name) {
    function = reinterpret_cast<Function>(dlsym(file, name.c_str()));
    if (function == nullptr) {
      throw failure(LOCKSTEP_UNAVAILABLE,
                    "libOpenCL.so.1 has no " + name + "; install one for OpenCL 1.2 or later");
    }
  };
  library functions{};
#define LOCKSTEP_FIND(name) find(functions.name, "cl" #name);
  LOCKSTEP_OPENCL_FUNCTIONS(LOCKSTEP_FIND)
#undef LOCKSTEP_FIND
  return functions;
}

lockstep_status status_of(cl_int code) {
  switch (code) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY:
      return LOCKSTEP_OUT_OF_MEMORY;
    case CL_DEVICE_NOT_AVAILABLE:
      return LOCKSTEP_UNAVAILABLE;
    case CL_COMPILER_NOT_AVAILABLE:
      return LOCKSTEP_UNSUPPORTED;
    case CL_INVALID_ARG_VALUE:
    case CL_INVALID_ARG_SIZE:
    case CL_INVALID_KERNEL_ARGS:
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
    case CL_INVALID_GLOBAL_WORK_SIZE:
      return LOCKSTEP_INVALID;
    default:
      return LOCKSTEP_FAILED;
  }
}

}  // namespace

const library& cl() {
  static const library functions = load_library();
  return functions;
}

std::string name_of(cl_int code) {
  // clang-format off
#define LOCKSTEP_NAME(known) case known: return #known;
  // clang-format on
  switch (code) {
    LOCKSTEP_NAME(CL_DEVICE_NOT_FOUND)
    LOCKSTEP_NAME(CL_DEVICE_NOT_AVAILABLE)
    LOCKSTEP_NAME(CL_COMPILER_NOT_AVAILABLE)
    LOCKSTEP_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE)
    LOCKSTEP_NAME(CL_OUT_OF_RESOURCES)
    LOCKSTEP_NAME(CL_OUT_OF_HOST_MEMORY)
    LOCKSTEP_NAME(CL_MEM_COPY_OVERLAP)
    LOCKSTEP_NAME(CL_BUILD_PROGRAM_FAILURE)
    LOCKSTEP_NAME(CL_MAP_FAILURE)
    LOCKSTEP_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    LOCKSTEP_NAME(CL_INVALID_VALUE)
    LOCKSTEP_NAME(CL_INVALID_DEVICE)
    LOCKSTEP_NAME(CL_INVALID_CONTEXT)
    LOCKSTEP_NAME(CL_INVALID_COMMAND_QUEUE)
    LOCKSTEP_NAME(CL_INVALID_MEM_OBJECT)
    LOCKSTEP_NAME(CL_INVALID_BINARY)
    LOCKSTEP_NAME(CL_INVALID_BUILD_OPTIONS)
    LOCKSTEP_NAME(CL_INVALID_PROGRAM_EXECUTABLE)
    LOCKSTEP_NAME(CL_INVALID_ARG_VALUE)
    LOCKSTEP_NAME(CL_INVALID_ARG_SIZE)
    LOCKSTEP_NAME(CL_INVALID_KERNEL_ARGS)
    LOCKSTEP_NAME(CL_INVALID_WORK_GROUP_SIZE)
    LOCKSTEP_NAME(CL_INVALID_WORK_ITEM_SIZE)
    LOCKSTEP_NAME(CL_INVALID_OPERATION)
    LOCKSTEP_NAME(CL_INVALID_BUFFER_SIZE)
    LOCKSTEP_NAME(CL_INVALID_GLOBAL_WORK_SIZE)
    default:
      return "OpenCL error " + std::to_string(code);
  }
#undef LOCKSTEP_NAME
}

void fail(cl_int code, std::string_view action) {
  throw failure(status_of(code), "cannot " + std::string(action) + ": " + name_of(code));
}

}  // namespace lockstep::opencl
