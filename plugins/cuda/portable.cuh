// Makes CUDA C++ of the part of OpenCL C that docs/kernels.md lists. NVRTC includes it before a
// portable source, and takes every function and global without a CUDA qualifier as the device's.

#pragma nv_diag_suppress 83   // `const __constant` says const twice
#pragma nv_diag_suppress 161  // #pragma OPENCL

#define __kernel extern "C" __global__
#define __global
#define __private
#define __constant const
#define __local __shared__
#define restrict __restrict__
#define reqd_work_group_size(x, y, z) launch_bounds((x) * (y) * (z))
#define cl_khr_fp64 1

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned int;
using ulong = unsigned long;
static_assert(sizeof(long) == 8);

#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffffU
#define LONG_MAX 0x7fffffffffffffffL
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 0xffffffffffffffffUL
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#define INFINITY __uint_as_float(0x7f800000U)
#define NAN __uint_as_float(0x7fffffffU)

namespace lockstep_prelude {

template <class Triple>
inline size_t along(uint dimension, Triple triple, uint beyond) {
  return dimension == 0 ? triple.x : dimension == 1 ? triple.y : dimension == 2 ? triple.z : beyond;
}

template <class To, class From>
inline To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From), "as_TYPE takes a value of that type's size");
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

}  // namespace lockstep_prelude

inline size_t get_local_id(uint d) { return lockstep_prelude::along(d, threadIdx, 0); }
inline size_t get_group_id(uint d) { return lockstep_prelude::along(d, blockIdx, 0); }
inline size_t get_local_size(uint d) { return lockstep_prelude::along(d, blockDim, 1); }
inline size_t get_num_groups(uint d) { return lockstep_prelude::along(d, gridDim, 1); }
inline size_t get_global_size(uint d) { return get_num_groups(d) * get_local_size(d); }
inline size_t get_global_id(uint d) {
  return get_group_id(d) * get_local_size(d) + get_local_id(d);
}

// A block's barrier orders both kinds of memory.
#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
inline void barrier(uint /*fences*/) { __syncthreads(); }

#define as_int(x) lockstep_prelude::same_bits<int>(x)
#define as_uint(x) lockstep_prelude::same_bits<uint>(x)
#define as_float(x) lockstep_prelude::same_bits<float>(x)
#define as_long(x) lockstep_prelude::same_bits<long>(x)
#define as_ulong(x) lockstep_prelude::same_bits<ulong>(x)
#define as_double(x) lockstep_prelude::same_bits<double>(x)

inline int clz(int x) { return __clz(x); }
inline uint clz(uint x) { return __clz(x); }
inline long clz(long x) { return __clzll(x); }
inline ulong clz(ulong x) { return __clzll(x); }

inline int popcount(int x) { return __popc(x); }
inline uint popcount(uint x) { return __popc(x); }
inline long popcount(long x) { return __popcll(x); }
inline ulong popcount(ulong x) { return __popcll(x); }

inline int mul_hi(int a, int b) { return __mulhi(a, b); }
inline uint mul_hi(uint a, uint b) { return __umulhi(a, b); }
inline long mul_hi(long a, long b) { return __mul64hi(a, b); }
inline ulong mul_hi(ulong a, ulong b) { return __umul64hi(a, b); }

// CUDA has min, max and the mathematical functions under OpenCL's names.
template <class T>
inline T clamp(T x, T low, T high) {
  return min(max(x, low), high);
}

#define LOCKSTEP_ATOMIC(T, name, native) \
  inline T atomic_##name(volatile T* at, T value) { return native(const_cast<T*>(at), value); }
#define LOCKSTEP_ATOMICS(T)                                         \
  LOCKSTEP_ATOMIC(T, add, atomicAdd)                                \
  LOCKSTEP_ATOMIC(T, sub, atomicSub)                                \
  LOCKSTEP_ATOMIC(T, min, atomicMin)                                \
  LOCKSTEP_ATOMIC(T, max, atomicMax)                                \
  LOCKSTEP_ATOMIC(T, and, atomicAnd)                                \
  LOCKSTEP_ATOMIC(T, or, atomicOr)                                  \
  LOCKSTEP_ATOMIC(T, xor, atomicXor)                                \
  LOCKSTEP_ATOMIC(T, xchg, atomicExch)                              \
  inline T atomic_inc(volatile T* at) { return atomic_add(at, 1); } \
  inline T atomic_dec(volatile T* at) { return atomic_sub(at, 1); } \
  inline T atomic_cmpxchg(volatile T* at, T expected, T value) {    \
    return atomicCAS(const_cast<T*>(at), expected, value);          \
  }
LOCKSTEP_ATOMICS(int)
LOCKSTEP_ATOMICS(uint)
#undef LOCKSTEP_ATOMICS
#undef LOCKSTEP_ATOMIC
