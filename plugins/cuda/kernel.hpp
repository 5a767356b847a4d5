#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <lockstep/plugin.h>

#include "image.hpp"

/// An entry point, which lasts as long as its module. Any thread may launch it.
struct lockstep_kernel {
  std::string name;
  CUfunction function;
  int largest_group;
  std::optional<std::vector<std::size_t>> parameter_bytes;  ///< If the driver tells.
};

namespace lockstep::cuda {

lockstep_kernel kernel_in(const owned_module& code, const std::string& name);

void launch(lockstep_stream* stream, const lockstep_launch* call);

}  // namespace lockstep::cuda
