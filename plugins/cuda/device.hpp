#pragma once

#include <cstdint>

#include <lockstep/plugin.h>

#include "context.hpp"
#include "multiplier.hpp"
#include "reducer.hpp"

struct lockstep_device {
  int ordinal;
  CUdevice gpu;
  lockstep::cuda::primary_context context{gpu};
  lockstep::cuda::reducer reducer{context};
  lockstep::cuda::multiplier multiplier{};
};

namespace lockstep::cuda {

void count_devices(std::uint32_t* count);
void describe(std::uint32_t index, lockstep_device_info* info);
void open_device(std::uint32_t index, lockstep_device** device);
int connect_devices(lockstep_device* device, lockstep_device* peer) noexcept;

/// 90 for compute capability 9.0.
int architecture_of(const lockstep_device& device);

}  // namespace lockstep::cuda
