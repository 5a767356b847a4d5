#pragma once

#include <cstddef>
#include <cstdint>

#include <lockstep/plugin.h>

#include "image.hpp"

struct lockstep_program {
  lockstep::cuda::owned_module code;
};

namespace lockstep::cuda {

void compile(lockstep_device* device, std::uint32_t dialect, const char* source,
             const char* options, lockstep_program** program);
void load(lockstep_device* device, const void* image, std::size_t bytes,
          lockstep_program** program);
void find_kernel(lockstep_program* program, const char* name, lockstep_kernel** kernel);

}  // namespace lockstep::cuda
