#include "opencl/program.hpp"

#include <array>

#include "opencl/pocl_image.hpp"

namespace lockstep::opencl {
namespace {

std::string preamble(const hardware& traits, std::uint32_t dialect) {
  std::string text;
  if (dialect == LOCKSTEP_PORTABLE_SOURCE) {
    text += "#pragma OPENCL FP_CONTRACT OFF\n";
    if (traits.has_double) text += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
  }
  // The log then counts the user's lines, and does not name a driver's temporary file.
  return text + "#line 1 \"source\"\n";
}

std::string added_options(const hardware& traits, std::uint32_t dialect) {
  std::string options = " -cl-kernel-arg-info";
  if (dialect == LOCKSTEP_PORTABLE_SOURCE) {
    options += " -cl-std=CL1.2";
    if (traits.rounds_quotients_correctly) options += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  // Without this flag, PoCL's Clang prints "1 error generated." PoCL does not know the flag, but
  // hands on whatever follows a definition after a tab.
  if (traits.is_pocl) options += " -DLOCKSTEP_QUIET\t-fno-caret-diagnostics";
  return options;
}

owned<cl_program> from_source(const device& owner, const std::string& source) {
  const char* text = source.c_str();
  return create("create a program", cl().CreateProgramWithSource, owner.context(), 1U, &text,
                nullptr);
}

cl_int build(const device& owner, cl_program code, const std::string& options) {
  return cl().BuildProgram(code, 1, &owner.traits().id, options.c_str(), nullptr, nullptr);
}

std::string log_of(const device& owner, cl_program code, cl_int outcome) {
  const auto log =
      query<std::string>(cl().GetProgramBuildInfo, CL_PROGRAM_BUILD_LOG, code, owner.traits().id);
  return log.empty() ? name_of(outcome) : log;
}

}  // namespace

program::program(const device& owner, std::uint32_t dialect, const std::string& source,
                 const std::string& options)
    : owner_(owner),
      source_(preamble(owner.traits(), dialect) + source + "\n"),
      options_(options + added_options(owner.traits(), dialect)) {
  owner.throw_if_lost();
  if (dialect > LOCKSTEP_PORTABLE_SOURCE) {
    throw failure(LOCKSTEP_UNSUPPORTED, "the source's dialect is unknown");
  }
  if (dialect == LOCKSTEP_PORTABLE_SOURCE && !owner.traits().keeps_subnormals) {
    throw failure(LOCKSTEP_UNSUPPORTED,
                  "the device flushes subnormals to zero, which portable kernels and reductions "
                  "must keep; it can run kernels in native OpenCL C");
  }
  program_ = from_source(owner, source_);
  const cl_int code = build(owner, program_.get(), options_);
  if (code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BUILD_OPTIONS) {
    throw failure(LOCKSTEP_COMPILE_FAILED, log_of(owner, program_.get(), code));
  }
  check(code, "compile");
}

program::program(const device& owner, std::span<const unsigned char> image) : owner_(owner) {
  owner.throw_if_lost();
  const auto refuse = [](const std::string& reason) {
    throw failure(LOCKSTEP_INVALID,
                  "the image is not a program binary for this device and its "
                  "driver: " +
                      reason);
  };
  if (owner.traits().is_pocl && would_overrun_pocl(image)) refuse("it is cut short");

  const std::size_t bytes = image.size();
  const unsigned char* start = image.data();
  cl_int code = CL_SUCCESS;
  program_.reset(cl().CreateProgramWithBinary(owner.context(), 1, &owner.traits().id, &bytes,
                                              &start, nullptr, &code));
  if (code == CL_INVALID_BINARY) refuse(name_of(code));
  check(code, "load a program");

  code = build(owner, program_.get(), "-cl-kernel-arg-info");
  if (code == CL_INVALID_BINARY || code == CL_BUILD_PROGRAM_FAILURE) {
    refuse(log_of(owner, program_.get(), code));
  }
  check(code, "load a program");
}

owned<cl_kernel> program::create_kernel(const std::string& name) const {
  cl_int code = CL_SUCCESS;
  owned<cl_kernel> found(cl().CreateKernel(program_.get(), name.c_str(), &code));
  if (code == CL_INVALID_KERNEL_NAME) {
    std::string names;
    for (const char letter :
         query<std::string>(cl().GetProgramInfo, CL_PROGRAM_KERNEL_NAMES, program_.get())) {
      names += letter == ';' ? ", " : std::string(1, letter);
    }
    throw failure(LOCKSTEP_INVALID, "there is no kernel named '" + name + "'; the program has " +
                                        (names.empty() ? "none" : names));
  }
  check(code, "create a kernel");
  return found;
}

// Each size becomes an empty kernel's required group size, which can be read without a launch.
std::vector<std::size_t> program::sizes_of(const std::vector<std::string>& types) const {
  if (source_.empty()) return {};
  const auto gauge_name = [](std::size_t i) { return "lockstep_gauge_" + std::to_string(i); };
  std::string source = source_;
  for (std::size_t i = 0; i < types.size(); ++i) {
    source += "\n__kernel __attribute__((reqd_work_group_size(sizeof(" + types[i] +
              "), 1, 1))) void " + gauge_name(i) + "(void) {}";
  }
  const owned<cl_program> gauges = from_source(owner_, source);
  if (build(owner_, gauges.get(), options_) != CL_SUCCESS) return {};

  std::vector<std::size_t> sizes;
  for (std::size_t i = 0; i < types.size(); ++i) {
    const auto gauge =
        create("create a kernel", cl().CreateKernel, gauges.get(), gauge_name(i).c_str());
    sizes.push_back(query<std::array<std::size_t, 3>>(cl().GetKernelWorkGroupInfo,
                                                      CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                                      gauge.get(), owner_.traits().id)[0]);
  }
  return sizes;
}

}  // namespace lockstep::opencl
