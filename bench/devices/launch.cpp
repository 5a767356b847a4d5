#include <array>
#include <memory>
#include <string>
#include <vector>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <lockstep/lockstep.hpp>

#include "races.hpp"

namespace lockstep::bench {
namespace {

constexpr int launches = 500;
constexpr const char* increment_source = "__kernel void increment(__global int* n) { ++*n; }";

cl_device_id opencl_device_named(const std::string& name) {
  std::array<cl_platform_id, 16> platforms{};
  clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    std::array<cl_device_id, 16> ids{};
    if (platform != nullptr) {
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, ids.size(), ids.data(), nullptr);
    }
    for (cl_device_id id : ids) {
      std::array<char, 256> text{};
      if (id != nullptr) clGetDeviceInfo(id, CL_DEVICE_NAME, text.size(), text.data(), nullptr);
      if (std::string(text.data()).starts_with(name)) return id;
    }
  }
  throw std::runtime_error("OpenCL has no device named " + name);
}

// The least that OpenCL allows: the argument is set once, and there are no events.
class raw_launcher {
 public:
  explicit raw_launcher(cl_device_id id)
      : context_(clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr)),
        queue_(clCreateCommandQueue(context_, id, 0, nullptr)),
        counter_(clCreateBuffer(context_, CL_MEM_READ_WRITE, sizeof(int), nullptr, nullptr)) {
    const char* source = increment_source;
    cl_program code = clCreateProgramWithSource(context_, 1, &source, nullptr, nullptr);
    verify(clBuildProgram(code, 1, &id, "", nullptr, nullptr) == CL_SUCCESS, "a raw build");
    kernel_ = clCreateKernel(code, "increment", nullptr);
    clReleaseProgram(code);
    clSetKernelArg(kernel_, 0, sizeof(cl_mem), static_cast<const void*>(&counter_));
  }
  raw_launcher(const raw_launcher&) = delete;
  raw_launcher& operator=(const raw_launcher&) = delete;

  ~raw_launcher() {
    clReleaseKernel(kernel_);
    clReleaseMemObject(counter_);
    clReleaseCommandQueue(queue_);
    clReleaseContext(context_);
  }

  double measure() {
    int count = 0;
    clEnqueueWriteBuffer(queue_, counter_, CL_TRUE, 0, sizeof count, &count, 0, nullptr, nullptr);
    const double seconds = seconds_for([&] {
      const std::size_t one = 1;
      for (int i = 0; i < launches; ++i) {
        clEnqueueNDRangeKernel(queue_, kernel_, 1, nullptr, &one, &one, 0, nullptr, nullptr);
        clFinish(queue_);
      }
    });
    clEnqueueReadBuffer(queue_, counter_, CL_TRUE, 0, sizeof count, &count, 0, nullptr, nullptr);
    verify(count == launches, "the count of raw launches");
    return seconds / launches;
  }

 private:
  cl_context context_;
  cl_command_queue queue_;
  cl_mem counter_;
  cl_kernel kernel_;
};

enum class launch_route { run_until, run, stream };

double launch_through(launch_route route, const kernel& increment) {
  const device_buffer<int> counter(increment.where(), 1);
  stream work(increment.where());
  work.copy(std::array{0}, counter);

  runtime rt;
  superstep step(rt);
  step.launch("increment", increment, grid{}, counter);
  step.run();

  const double seconds = seconds_for([&] {
    if (route == launch_route::run_until) {
      step.run_until([] { return false; }, launches);
    } else if (route == launch_route::run) {
      for (int i = 0; i < launches; ++i) step.run();
    } else {
      for (int i = 0; i < launches; ++i) {
        work.launch(increment, grid{}, counter);
        work.wait();
      }
    }
  });
  std::array<int, 1> count{};
  work.copy(counter, count);
  work.wait();
  verify(count[0] == launches + 1, "the count of launches");
  return seconds / launches;
}

}  // namespace

race kernel_launch() {
  const auto line_up = [] {
    const device where(first_device);
    const kernel increment = where.compile(increment_source).kernel("increment");
    const auto raw = std::make_shared<raw_launcher>(opencl_device_named(where.info().name));
    const auto through = [&](launch_route route) {
      return [=] { return launch_through(route, increment); };
    };
    const auto directly = [raw] { return raw->measure(); };
    return std::vector<contender>{{"node, in run_until", through(launch_route::run_until)},
                                  {"node, with a run each", through(launch_route::run)},
                                  {"stream", through(launch_route::stream)},
                                  {"raw OpenCL", directly, "", within_a_fifth},
                                  {"raw OpenCL", directly, "node, with a run each", within_a_fifth},
                                  {"raw OpenCL", directly, "stream"}};
  };
  return {"launch and wait", line_up, 61};
}

}  // namespace lockstep::bench
