#include "disguise.hpp"

#define CL_TARGET_OPENCL_VERSION 300

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <CL/cl_layer.h>

namespace lockstep::test {
namespace {

opencl_disguise state;
cl_icd_dispatch real;
cl_icd_dispatch layered;
std::atomic<cl_event> failed_event;

using answer = std::vector<char>;

answer text(std::string_view words) { return {words.data(), words.data() + words.size() + 1}; }

template <class T>
answer bytes(const T& value) {
  const auto* const first = reinterpret_cast<const char*>(&value);
  return {first, first + sizeof value};
}

// An AMD topology is a type, and ends with the bus, the device and the function.
constexpr std::array<char, 24> amd_topology = [] {
  std::array<char, 24> place{1};
  place[21] = '\xc1';
  place[22] = 2;
  place[23] = 1;
  return place;
}();

const std::map<std::pair<std::ptrdiff_t, cl_device_info>, answer> false_answers{
    {{1, CL_DEVICE_TYPE}, bytes<cl_device_type>(CL_DEVICE_TYPE_ACCELERATOR)},
    {{1, CL_DEVICE_EXTENSIONS}, text("cl_amd_device_attribute_query cl_khr_fp64")},
    {{1, 0x4037}, bytes(amd_topology)},
    {{1, CL_DEVICE_SINGLE_FP_CONFIG}, bytes<cl_device_fp_config>(CL_FP_INF_NAN)},

    {{2, CL_DEVICE_TYPE}, bytes<cl_device_type>(CL_DEVICE_TYPE_GPU)},
    {{2, CL_DEVICE_EXTENSIONS}, text("cl_khr_fp64 cl_nv_device_attribute_query")},
    {{2, 0x4008}, bytes<cl_uint>(0x3b)},
    {{2, 0x4009}, bytes<cl_uint>(4 << 3 | 5)},
    {{2, 0x400a}, bytes<cl_uint>(1)},
    {{2, CL_DEVICE_SINGLE_FP_CONFIG}, bytes<cl_device_fp_config>(CL_FP_DENORM)},
    {{2, CL_DEVICE_GLOBAL_MEM_SIZE}, bytes<cl_ulong>(64 << 20)},
    {{2, CL_DEVICE_MAX_MEM_ALLOC_SIZE}, bytes<cl_ulong>(48 << 20)},

    {{3, CL_DEVICE_TYPE}, bytes<cl_device_type>(CL_DEVICE_TYPE_GPU)},
    {{3, CL_DEVICE_EXTENSIONS}, text("cl_khr_pci_bus_info cl_khr_fp64_not_quite")},
    {{3, 0x410f}, bytes(std::array<cl_uint, 4>{0x10, 0xaf, 0x1f, 7})},
    {{3, CL_DEVICE_SINGLE_FP_CONFIG}, bytes<cl_device_fp_config>(CL_FP_DENORM)}};

std::ptrdiff_t position_of(cl_device_id device) {
  cl_platform_id platform = nullptr;
  real.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
                       static_cast<void*>(&platform), nullptr);
  std::array<cl_device_id, 4> all{};
  real.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, all.size(), all.data(), nullptr);
  return std::ranges::find(all, device) - all.begin();
}

cl_int reply(const answer& given, std::size_t room, void* value, std::size_t* size) {
  if (size != nullptr) *size = given.size();
  if (value == nullptr) return CL_SUCCESS;
  if (room < given.size()) return CL_INVALID_VALUE;
  std::memcpy(value, given.data(), given.size());
  return CL_SUCCESS;
}

cl_int device_info(cl_device_id device, cl_device_info name, std::size_t room, void* value,
                   std::size_t* size) {
  const auto found = false_answers.find({position_of(device), name});
  return found == false_answers.end() ? real.clGetDeviceInfo(device, name, room, value, size)
                                      : reply(found->second, room, value, size);
}

cl_int event_info(cl_event event, cl_event_info name, std::size_t room, void* value,
                  std::size_t* size) {
  cl_event expected = event;
  if (name == CL_EVENT_COMMAND_EXECUTION_STATUS &&
      failed_event.compare_exchange_strong(expected, nullptr)) {
    return reply(bytes<cl_int>(CL_OUT_OF_RESOURCES), room, value, size);
  }
  return real.clGetEventInfo(event, name, room, value, size);
}

cl_int finish(cl_command_queue queue) {
  const cl_int code = real.clFinish(queue);
  return state.is_lost ? CL_INVALID_COMMAND_QUEUE : code;
}

template <auto Function, class... Arguments>
auto creating(Arguments... arguments) {
  const auto object = (real.*Function)(arguments...);
  if (object != nullptr) ++state.live_objects;
  return object;
}

template <auto Function, class Object>
cl_int releasing(Object object) {
  --state.live_objects;
  return (real.*Function)(object);
}

template <auto Function, auto Other>
constexpr bool is = false;
template <auto Function>
constexpr bool is<Function, Function> = true;

template <auto Function, class... Arguments>
cl_int enqueueing(Arguments... arguments) {
  if (state.is_lost) return CL_INVALID_COMMAND_QUEUE;
  if (is<Function, &cl_icd_dispatch::clEnqueueMigrateMemObjects> && state.is_full) {
    return CL_OUT_OF_RESOURCES;
  }
  const cl_int code = (real.*Function)(arguments...);
  cl_event* const event = std::get<sizeof...(Arguments) - 1>(std::tie(arguments...));
  if (code != CL_SUCCESS || event == nullptr) return code;
  ++state.live_objects;
  if (is<Function, &cl_icd_dispatch::clEnqueueNDRangeKernel> &&
      state.fails_next_kernel.exchange(false)) {
    failed_event = *event;
  }
  return code;
}

template <class Result, class... Arguments>
using function = Result (*)(Arguments...);

template <auto Create, auto Release>
void count_objects() {
  const auto wrap = []<class Object, class... Arguments>(function<Object, Arguments...>& entry) {
    entry = creating<Create, Arguments...>;
    layered.*Release = releasing<Release, Object>;
  };
  wrap(layered.*Create);
}

template <auto... Enqueue>
void watch_commands() {
  ((layered.*Enqueue = enqueueing<Enqueue>), ...);
}

void put_on_disguise() {
  using cl = cl_icd_dispatch;
  layered = real;
  layered.clGetDeviceInfo = device_info;
  layered.clGetEventInfo = event_info;
  layered.clFinish = finish;
  layered.clReleaseEvent = releasing<&cl::clReleaseEvent>;
  count_objects<&cl::clCreateContext, &cl::clReleaseContext>();
  count_objects<&cl::clCreateContextFromType, &cl::clReleaseContext>();
  count_objects<&cl::clCreateCommandQueue, &cl::clReleaseCommandQueue>();
  count_objects<&cl::clCreateBuffer, &cl::clReleaseMemObject>();
  count_objects<&cl::clCreateProgramWithSource, &cl::clReleaseProgram>();
  count_objects<&cl::clCreateProgramWithBinary, &cl::clReleaseProgram>();
  count_objects<&cl::clCreateKernel, &cl::clReleaseKernel>();
  watch_commands<&cl::clEnqueueReadBuffer, &cl::clEnqueueWriteBuffer, &cl::clEnqueueCopyBuffer,
                 &cl::clEnqueueNDRangeKernel, &cl::clEnqueueMigrateMemObjects,
                 &cl::clEnqueueMarkerWithWaitList, &cl::clEnqueueBarrierWithWaitList>();
}

}  // namespace

opencl_disguise& disguise() { return state; }

}  // namespace lockstep::test

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
cl_int clGetLayerInfo(cl_layer_info name, size_t room, void* value, size_t* size) {
  using namespace lockstep::test;
  if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return reply(bytes<cl_layer_api_version>(CL_LAYER_API_VERSION_100), room, value, size);
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* below, cl_uint* own_entries,
                   const cl_icd_dispatch** own) {
  using namespace lockstep::test;
  *own_entries = std::min<cl_uint>(entries, sizeof real / sizeof(void*));
  std::memcpy(&real, below, *own_entries * sizeof(void*));
  put_on_disguise();
  *own = &layered;
  return CL_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
