// Every call runs in a GPU's primary context, which the CUDA runtime uses too, and leaves the
// thread's current context as it was. So a program's own CUDA code is not disturbed.
#pragma once

#include <utility>

#include "driver.hpp"

namespace lockstep::cuda {

class primary_context {
 public:
  explicit primary_context(CUdevice gpu) : gpu_(gpu) {
    check(driver().cuDevicePrimaryCtxRetain(&context_, gpu), "opening the device");
  }
  primary_context(const primary_context&) = delete;
  primary_context& operator=(const primary_context&) = delete;
  ~primary_context() { driver().cuDevicePrimaryCtxRelease(gpu_); }

  operator CUcontext() const noexcept { return context_; }

 private:
  CUdevice gpu_;
  CUcontext context_ = nullptr;
};

/// Makes a context current while it lives.
class context_scope {
 public:
  explicit context_scope(CUcontext context) : context_scope(context, std::nothrow) {
    check(entered_, "entering the device's context");
  }

  /// For cleaning up, which must go on when the device is lost.
  context_scope(CUcontext context, std::nothrow_t) noexcept
      : entered_(driver().cuCtxPushCurrent(context)) {}

  context_scope(const context_scope&) = delete;
  context_scope& operator=(const context_scope&) = delete;

  ~context_scope() {
    CUcontext left = nullptr;
    if (entered_ == CUDA_SUCCESS) driver().cuCtxPopCurrent(&left);
  }

 private:
  CUresult entered_;
};

/// One of the driver's objects, and the context to destroy it in.
template <class Handle, auto Destroy>
class owned {
 public:
  /// `create(&handle)` is called in the context, and throws if it fails.
  template <class Create>
  owned(CUcontext context, const Create& create) : context_(context) {
    const context_scope scope(context);
    create(&handle_);
  }

  owned(owned&& other) noexcept
      : context_(other.context_), handle_(std::exchange(other.handle_, {})) {}

  ~owned() {
    if (handle_ == Handle{}) return;
    const context_scope scope(context_, std::nothrow);
    (driver().*Destroy)(handle_);
  }

  const Handle& get() const noexcept { return handle_; }
  CUcontext context() const noexcept { return context_; }

 private:
  CUcontext context_;
  Handle handle_{};
};

using owned_event = owned<CUevent, &driver_api::cuEventDestroy>;

inline owned_event make_event(CUcontext context, unsigned flags = 0) {
  return {context, [&](CUevent* event) {
            check(driver().cuEventCreate(event, flags | CU_EVENT_DISABLE_TIMING),
                  "creating an event");
          }};
}

}  // namespace lockstep::cuda
