// The instruction sets that the kernels are compiled for. Include it before Highway's headers.
#pragma once

#ifdef HIGHWAY_HWY_DETECT_TARGETS_H_
#error "include learn/kernels/targets.hpp before Highway"
#endif

// That leaves AVX-512, AVX2 and NEON, which can fuse a multiply and an add, and plain scalars for
// other CPUs. Vectors of unknown size cannot be kept in arrays, and emulated ones compile slowly.
#define HWY_DISABLED_TARGETS                                                                 \
  ((HWY_AVX3 - 1) | HWY_SSE4 | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | \
   HWY_RVV)
#define HWY_BROKEN_EMU128 1

#include <hwy/targets.h>
