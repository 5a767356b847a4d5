// The kernel behind `lockstep_reduction`. It is both OpenCL C 1.2 and CUDA C++, with no headers.
//
// A thread takes a pack: as many items as there are in 16 bytes of an input. The first `packs`
// threads move theirs as vectors, starting at item `head`. The items before and after those are
// loose, and the other threads take them one by one. reduction.hpp works out the split.
//
// INPUT_FORMAT must be defined. Defining one of the next four replaces an argument by a constant,
// which saves registers at the price of a compilation for each value.
#ifndef INPUT_COUNT
#define INPUT_COUNT input_count
#endif
#ifndef OUTPUT_FORMAT
#define OUTPUT_FORMAT output_format
#endif
#ifndef OPERATION
#define OPERATION operation
#endif
#ifndef DIVIDES
#define DIVIDES (divisor != 1.0f)
#endif

// As in lockstep/plugin.h.
enum { FLOAT32, FLOAT16, BFLOAT16 };
enum { SUM, PRODUCT, MINIMUM, MAXIMUM };
enum { MOST_INPUTS = 8 };

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;

// Rounds a float, or a vector of them, to nearest even.
#define BFLOAT_BITS(value, bits) \
  ((value) != (value) ? 0x7fc0u : ((bits) + 0x7fffu + ((bits) >> 16 & 1u)) >> 16)

#ifdef __OPENCL_VERSION__

#pragma OPENCL FP_CONTRACT OFF
typedef ulong u64;
#define KERNEL __kernel
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define THREAD get_global_id(0)
#define MAKE(type, ...) ((type)(__VA_ARGS__))
#define LANEWISE(f, a, b) f(a, b)
#define ADD(a, b) ((a) + (b))
#define MULTIPLY(a, b) ((a) * (b))

#ifdef DIVIDE_IN_DOUBLE  // With over twice the digits, rounding twice gives the same as once.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define DIVIDE(a, b) convert_float4(convert_double4(a) / convert_double4(b))
#else
#define DIVIDE(a, b) ((a) / (b))
#endif

FUNCTION float4 from_float16(uint2 bits) { return vload_half4(0, (const half*)&bits); }

FUNCTION uint2 to_float16(float4 values) {
  uint2 bits;
  vstore_half4_rte(values, 0, (half*)&bits);
  return bits;
}

FUNCTION float4 from_bfloat16(uint2 bits) {
  return as_float4(convert_uint4(as_ushort4(bits)) << 16);
}

FUNCTION uint2 to_bfloat16(float4 values) {
  return as_uint2(convert_ushort4(BFLOAT_BITS(values, as_uint4(values))));
}

#else

typedef unsigned long long u64;
#define KERNEL extern "C" __global__
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define THREAD ((u64)blockIdx.x * blockDim.x + threadIdx.x)
#define MAKE(type, ...) make_##type(__VA_ARGS__)
#define LANEWISE(f, a, b) make_float4(f(a.x, b.x), f(a.y, b.y), f(a.z, b.z), f(a.w, b.w))
#define ADD __fadd_rn
#define MULTIPLY __fmul_rn
#define DIVIDE __fdiv_rn
#define as_float __uint_as_float
#define as_uint __float_as_uint

FUNCTION float widen_half(u32 bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((u16)bits));
  return value;
}

FUNCTION u32 round_to_half(float value) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

FUNCTION float4 from_float16(uint2 bits) {
  return make_float4(widen_half(bits.x), widen_half(bits.x >> 16), widen_half(bits.y),
                     widen_half(bits.y >> 16));
}

FUNCTION uint2 to_float16(float4 values) {
  return make_uint2(round_to_half(values.x) | round_to_half(values.y) << 16,
                    round_to_half(values.z) | round_to_half(values.w) << 16);
}

FUNCTION float4 from_bfloat16(uint2 bits) {
  return MAKE(float4, as_float(bits.x << 16), as_float(bits.x & 0xffff0000u),
              as_float(bits.y << 16), as_float(bits.y & 0xffff0000u));
}

FUNCTION u32 round_to_bfloat(float value) { return BFLOAT_BITS(value, as_uint(value)); }

FUNCTION uint2 to_bfloat16(float4 values) {
  return MAKE(uint2, round_to_bfloat(values.x) | round_to_bfloat(values.y) << 16,
              round_to_bfloat(values.z) | round_to_bfloat(values.w) << 16);
}

#endif

// The built-in minimum and maximum drop a NaN, and may pick either of two zeros.
#define LESSER(a, b) ((b) < (a) || (b) != (b) ? (b) : (a))
#define GREATER(a, b) ((b) > (a) || (b) != (b) ? (b) : (a))

// Arithmetic is on quads of four items. Loops are unrolled so that arrays stay in registers.
enum { QUADS = INPUT_FORMAT == FLOAT32 ? 1 : 2, PACK = 4 * QUADS };

FUNCTION float4 widen(uint4 pack, int quad) {
  if (INPUT_FORMAT == FLOAT32) {
    return MAKE(float4, as_float(pack.x), as_float(pack.y), as_float(pack.z), as_float(pack.w));
  }
  const uint2 bits = quad == 0 ? MAKE(uint2, pack.x, pack.y) : MAKE(uint2, pack.z, pack.w);
  return INPUT_FORMAT == FLOAT16 ? from_float16(bits) : from_bfloat16(bits);
}

FUNCTION uint2 narrow(float4 values, u32 format) {
  return format == FLOAT16 ? to_float16(values) : to_bfloat16(values);
}

FUNCTION float4 combine(float4 a, float4 b, u32 operation) {
  if (operation == SUM) return LANEWISE(ADD, a, b);
  if (operation == PRODUCT) return LANEWISE(MULTIPLY, a, b);
  if (operation == MINIMUM) return LANEWISE(LESSER, a, b);
  return LANEWISE(GREATER, a, b);
}

FUNCTION float4 reduce_quad(const uint4* loaded, int quad, u32 input_count, u32 operation,
                            float divisor) {
  float4 values[MOST_INPUTS];
#pragma unroll
  for (u32 i = 0; i < MOST_INPUTS; ++i) values[i] = widen(loaded[i], quad);

  // The seven joins of the tree, from its leaves up.
#define JOIN(left, right) \
  if (right < INPUT_COUNT) values[left] = combine(values[left], values[right], OPERATION)
  JOIN(0, 1); JOIN(2, 3); JOIN(4, 5); JOIN(6, 7);
  JOIN(0, 2); JOIN(4, 6);
  JOIN(0, 4);

  const float4 divisors = MAKE(float4, divisor, divisor, divisor, divisor);
  return DIVIDES ? LANEWISE(DIVIDE, values[0], divisors) : values[0];
}

FUNCTION uint4 load_vector(const GLOBAL u8* input, u64 first) {
  return *(const GLOBAL uint4*)(input + first * (16 / PACK));
}

FUNCTION void store_vector(GLOBAL u8* output, u64 first, const float4* results, u32 format) {
  if (format == FLOAT32) {
#pragma unroll
    for (int q = 0; q < QUADS; ++q) ((GLOBAL float4*)(output + first * 4))[q] = results[q];
    return;
  }
  const uint2 low = narrow(results[0], format);
  if (QUADS == 1) {
    *(GLOBAL uint2*)(output + first * 2) = low;
  } else {
    const uint2 high = narrow(results[QUADS - 1], format);
    *(GLOBAL uint4*)(output + first * 2) = MAKE(uint4, low.x, low.y, high.x, high.y);
  }
}

FUNCTION u32 load_loose_word(const GLOBAL u8* input, const u64* at, int word) {
  if (INPUT_FORMAT == FLOAT32) return ((const GLOBAL u32*)input)[at[word]];
  const GLOBAL u16* items = (const GLOBAL u16*)input;
  return items[at[QUADS * word]] | (u32)items[at[QUADS * word + QUADS - 1]] << 16;
}

FUNCTION uint4 load_loose(const GLOBAL u8* input, const u64* at) {
  return MAKE(uint4, load_loose_word(input, at, 0), load_loose_word(input, at, 1),
              load_loose_word(input, at, 2), load_loose_word(input, at, 3));
}

FUNCTION void store_loose(GLOBAL u8* output, const u64* at, float4 values, u32 format) {
  if (format == FLOAT32) {
    GLOBAL float* items = (GLOBAL float*)output;
    items[at[0]] = values.x;
    items[at[1]] = values.y;
    items[at[2]] = values.z;
    items[at[3]] = values.w;
  } else {
    const uint2 bits = narrow(values, format);
    GLOBAL u16* items = (GLOBAL u16*)output;
    items[at[0]] = (u16)bits.x;
    items[at[1]] = (u16)(bits.x >> 16);
    items[at[2]] = (u16)bits.y;
    items[at[3]] = (u16)(bits.y >> 16);
  }
}

// OpenCL cannot offset a buffer on the host, so each comes with an offset in bytes.
#define INPUT(i) const GLOBAL u8 *base##i, u64 offset##i
#define START(i) base##i + offset##i

KERNEL void reduce(INPUT(0), INPUT(1), INPUT(2), INPUT(3), INPUT(4), INPUT(5), INPUT(6), INPUT(7),
                   GLOBAL u8* output_base, u64 output_offset, u64 head, u64 packs, u64 loose,
                   u32 input_count, u32 output_format, u32 operation, float divisor) {
  const GLOBAL u8* const inputs[MOST_INPUTS] = {START(0), START(1), START(2), START(3),
                                                START(4), START(5), START(6), START(7)};
  GLOBAL u8* const output = output_base + output_offset;
  const u64 thread = THREAD;
  const u64 loose_threads = (loose + PACK - 1) / PACK;
  if (thread >= packs + loose_threads) return;

  uint4 loaded[MOST_INPUTS];
#pragma unroll
  for (u32 i = 0; i < MOST_INPUTS; ++i) loaded[i] = MAKE(uint4, 0u, 0u, 0u, 0u);

  const u64 first = head + thread * PACK;
  u64 at[PACK];
  if (thread < packs) {
#pragma unroll
    for (u32 i = 0; i < MOST_INPUTS; ++i) {
      if (i < INPUT_COUNT) loaded[i] = load_vector(inputs[i], first);
    }
  } else {
    // Neighbouring threads take neighbouring items. A lane past the end repeats the first lane.
#pragma unroll
    for (u32 lane = 0; lane < PACK; ++lane) {
      u64 nth = thread - packs + lane * loose_threads;
      if (nth >= loose) nth = thread - packs;
      at[lane] = nth < head ? nth : nth + packs * PACK;
    }
#pragma unroll
    for (u32 i = 0; i < MOST_INPUTS; ++i) {
      if (i < INPUT_COUNT) loaded[i] = load_loose(inputs[i], at);
    }
  }

  float4 results[QUADS];
#pragma unroll
  for (int q = 0; q < QUADS; ++q) {
    results[q] = reduce_quad(loaded, q, input_count, operation, divisor);
  }

  if (thread < packs) {
    store_vector(output, first, results, OUTPUT_FORMAT);
  } else {
#pragma unroll
    for (int q = 0; q < QUADS; ++q) store_loose(output, at + 4 * q, results[q], OUTPUT_FORMAT);
  }
}
