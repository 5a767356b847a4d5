// The devices of all platforms, and what each can do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "opencl/library.hpp"

namespace lockstep::opencl {

struct hardware {
  enum class category : std::uint8_t { gpu, other, cpu };

  cl_platform_id platform;
  cl_device_id id;
  category kind;
  std::string name;
  std::string pci_address;
  std::uint64_t memory_bytes;
  std::uint64_t largest_allocation;
  std::size_t largest_group;
  std::uint32_t compute_units;
  bool has_compiler;
  bool has_double;
  bool keeps_subnormals;
  bool rounds_quotients_correctly;
  bool is_pocl;
  int driver_major;  ///< The number that its version starts with.
};

/// In the order of their categories. Throws with the reason if there are none.
const std::vector<hardware>& catalog();

void describe(const hardware& device, lockstep_device_info& info);

}  // namespace lockstep::opencl
