#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "opencl/catalog.hpp"
#include "opencl/library.hpp"

namespace lockstep::opencl {

/// An open device. Each has a context of its own: in a shared one, a driver would move whole
/// buffers between devices, and two could not use different parts of one at once.
class device {
 public:
  explicit device(const hardware& traits);

  const hardware& traits() const noexcept { return traits_; }
  cl_context context() const noexcept { return context_.get(); }
  owned<cl_command_queue> create_queue() const;

  /// A queue for short chores that must not wait behind a stream's work.
  cl_command_queue chores() const noexcept { return chores_.get(); }

  /// Drivers promise more memory than they have, so allocations are counted here.
  void reserve(std::uint64_t bytes);
  void unreserve(std::uint64_t bytes) noexcept { reserved_ -= bytes; }

  void throw_if_lost() const;

  /// Throws for work that failed. OpenCL has no code for a lost device, so this tries whether the
  /// context still works.
  [[noreturn]] void diagnose(cl_int code, std::string_view action);

 private:
  bool responds() const noexcept;

  const hardware& traits_;
  std::atomic<std::uint64_t> reserved_ = 0;
  std::atomic<cl_int> lost_with_ = CL_SUCCESS;
  owned<cl_context> context_;
  owned<cl_command_queue> chores_;
};

}  // namespace lockstep::opencl
