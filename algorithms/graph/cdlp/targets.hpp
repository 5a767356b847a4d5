// The instruction sets that few_votes.cpp is compiled for. Include it before Highway's headers.
#pragma once

// That leaves AVX-512, AVX2, NEON and plain scalars; each further one only adds compile time.
#define HWY_DISABLED_TARGETS                                                                 \
  ((HWY_AVX3 - 1) | HWY_SSE4 | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | \
   HWY_RVV)
#define HWY_BROKEN_EMU128 1

#include <hwy/targets.h>
