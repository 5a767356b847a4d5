// The instruction sets that kernels are compiled for. Include it before any of Highway's headers:
//
//   #include "numbers/simd.hpp"
//   #undef HWY_TARGET_INCLUDE
//   #define HWY_TARGET_INCLUDE "folder/this_file.cpp"
//   #include <hwy/foreach_target.h>
//   #include <hwy/highway.h>
#pragma once

#ifdef HIGHWAY_HWY_DETECT_TARGETS_H_
#error "include numbers/simd.hpp before Highway"
#endif

// That leaves AVX2, SSE4 and NEON, beside the baseline. Each target compiles every kernel again,
// and AVX2 already keeps up with memory, so AVX-512 (HWY_AVX3 and the bits below it) is left out.
// So are vectors of unknown size, which cannot be kept in arrays.
#define HWY_DISABLED_TARGETS \
  ((2 * HWY_AVX3 - 1) | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

// Whether the target being compiled has real vectors. The others lack many operations.
#define LOCKSTEP_HAS_VECTORS (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128)

#include <hwy/cache_control.h>
#include <hwy/targets.h>
