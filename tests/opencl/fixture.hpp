#pragma once

#include <functional>
#include <string>
#include <vector>

#include <lockstep/stream.hpp>

#include "disguise.hpp"
#include "support/catch.hpp"

namespace lockstep::test {

// The devices of disguise.hpp, as the plug-in should number them.
inline constexpr const char* nvidia_gpu = "opencl:0";
inline constexpr const char* gpu_without_double = "opencl:1";
inline constexpr const char* amd_accelerator = "opencl:2";
inline constexpr const char* plain_cpu = "opencl:3";

/// Ends a test's faults, and checks that it has left no OpenCL object behind.
struct opencl_test {
  ~opencl_test() {
    disguise().fails_next_kernel = disguise().is_full = disguise().is_lost = false;
    CHECK(disguise().live_objects.exchange(0) == 0);
  }
};

/// The message of a `device_error` that must be thrown, and for that cause.
inline std::string failure_of(device_error::reason why, const std::function<void()>& action) {
  try {
    action();
  } catch (const device_error& failure) {
    INFO(failure.what());
    CHECK(failure.cause() == why);
    return failure.what();
  }
  return "nothing was thrown";
}

template <class T>
device_buffer<T> filled_with(stream& work, const std::vector<T>& items) {
  device_buffer<T> buffer(work.where(), items.size());
  work.copy(items, buffer);
  work.wait();
  return buffer;
}

template <class T>
std::vector<T> contents_of(stream& work, const device_buffer<T>& buffer) {
  std::vector<T> items(buffer.size());
  work.copy(buffer, items);
  work.wait();
  return items;
}

}  // namespace lockstep::test
