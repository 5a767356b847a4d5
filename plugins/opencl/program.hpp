#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "opencl/device.hpp"

namespace lockstep::opencl {

class program {
 public:
  program(const device& owner, std::uint32_t dialect, const std::string& source,
          const std::string& options);

  /// Takes what `CL_PROGRAM_BINARIES` gave for such a device.
  program(const device& owner, std::span<const unsigned char> image);

  const device& owner() const noexcept { return owner_; }

  /// A failure lists the kernels that there are.
  owned<cl_kernel> create_kernel(const std::string& name) const;

  /// The sizes of types that the source names, at the cost of compiling it again. Empty if they
  /// cannot be had.
  std::vector<std::size_t> sizes_of(const std::vector<std::string>& types) const;

 private:
  const device& owner_;
  std::string source_;
  std::string options_;
  owned<cl_program> program_;
};

}  // namespace lockstep::opencl
