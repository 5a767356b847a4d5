#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>

#include "opencl/device.hpp"
#include "opencl/pocl_launches.hpp"

namespace lockstep::opencl {

/// An in-order queue. `clFinish` need not say that a command failed, so each one's event is kept
/// until its outcome has been read.
class stream {
 public:
  explicit stream(device& owner) : owner_(owner), queue_(owner.create_queue()) {}

  void upload(const lockstep_address& to, const void* from, std::size_t bytes);
  void download(void* to, const lockstep_address& from, std::size_t bytes);
  void copy(const lockstep_address& to, const lockstep_address& from, std::uint64_t bytes);

  /// Both sizes count threads, in three dimensions.
  void run(cl_kernel code, const std::size_t* all, const std::size_t* group);

  owned<cl_event> record();
  void wait_for(cl_event event);
  void flush();
  void synchronize();

 private:
  struct command {
    shared_event event;
    const char* action;
  };

  /// Calls a `clEnqueue` function, and adds its first and last arguments.
  template <class Function, class... Arguments>
  void enqueue(const char* action, Function function, Arguments... arguments);
  void retire_finished() noexcept;

  device& owner_;
  owned<cl_command_queue> queue_;
  std::deque<command> pending_;
  cl_int first_failure_ = CL_SUCCESS;
  const char* failed_action_ = "";
};

}  // namespace lockstep::opencl
