// A layer that the OpenCL loader puts between the plug-in and PoCL. It makes PoCL's devices pass
// for other vendors' hardware, and fails on request as their drivers do.
//
//   PoCL's   Passes for
//   first    itself
//   second   an AMD accelerator that flushes subnormals
//   third    an NVIDIA GPU of 64 MiB, whose float division is not correctly rounded
//   fourth   a GPU like that with cl_khr_pci_bus_info, and no double either
#pragma once

#include <atomic>

namespace lockstep::test {

struct opencl_disguise {
  std::atomic<bool> fails_next_kernel = false;  ///< Only its event tells.
  std::atomic<bool> is_full = false;            ///< That shows when a buffer is first used.
  std::atomic<bool> is_lost = false;

  /// Contexts, queues, buffers, programs, kernels and events that have not been released.
  std::atomic<int> live_objects = 0;
};

opencl_disguise& disguise();

}  // namespace lockstep::test
