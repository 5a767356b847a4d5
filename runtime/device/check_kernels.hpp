#pragma once

namespace lockstep::detail::checks {

/// The conformance suite's kernels, in the portable dialect.
inline constexpr const char* kernel_source = R"(
// Each thread writes the place of its opposite in the group, which it learns through local memory.
__kernel void mirror(__global uint* out) {
  __local uint places[24];
  const size_t slot = (get_local_id(2) * 3 + get_local_id(1)) * 4 + get_local_id(0);
  const size_t place =
      (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) +
      get_global_id(0);
  places[slot] = (uint)place;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[place] = places[23 - slot];
}

__kernel void echo(uchar tiny, __global ulong* out, ulong large, __global const uint* nothing,
                   float real, short negative) {
  out[0] = tiny;
  out[1] = large;
  out[2] = nothing == 0;
  out[3] = as_uint(real);
  out[4] = (ulong)(long)negative;
  out[5] = OPTION;
}

__kernel void multiply_add(__global float* values) {
  __global float* own = values + 3 * get_global_id(0);
  own[0] = own[0] * own[1] + own[2];
}

__kernel void add(__global uint* total, uint amount) { total[get_global_id(0)] += amount; }
)";

inline constexpr const char* kernel_options = "-DOPTION=42";

}  // namespace lockstep::detail::checks
