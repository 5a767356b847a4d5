#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "opencl/program.hpp"
#include "opencl/stream.hpp"

namespace lockstep::opencl {

/// A user's kernel. Launches are checked against its signature, because a driver would take any
/// eight bytes for a buffer's handle, and follow it.
class kernel {
 public:
  kernel(const program& source, const std::string& name);

  void launch(stream& queue, const lockstep_launch& call);

 private:
  struct parameter {
    enum class kind : std::uint8_t { unknown, buffer, value };
    kind takes = kind::unknown;
    std::string type;
    std::string name;
    std::size_t bytes = 0;  ///< Zero if it is left to the driver to check.
  };

  parameter inspect_parameter(cl_uint index) const;
  void measure_parameters(const program& source);
  void check_group(const std::array<std::size_t, 3>& group) const;
  void set_argument(cl_uint index, const lockstep_argument& argument);
  std::string mention(cl_uint index, const parameter& which) const;

  std::string name_;
  owned<cl_kernel> kernel_;
  std::vector<parameter> parameters_;
  std::size_t largest_group_;
  std::array<std::size_t, 3> required_group_;  ///< Zeros if any will do.
  std::mutex arguments_;  ///< They are the kernel's own state, until it has been queued.
};

}  // namespace lockstep::opencl
