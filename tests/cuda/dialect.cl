// Uses everything that docs/kernels.md lists.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

enum { GROUP = 64 };
typedef struct {
  uint first;
  float weight;
} entry;

__constant uint primes[4] = {2, 3, 5, 7};

float plain(float x) { return sqrt(fabs(x)); }
static float hidden(__private const float* x) { return floor(*x) + ceil(*x) + trunc(*x) + rint(*x); }
static inline uint lookup(__global const uint* restrict table, size_t i) { return table[i]; }

__kernel void places(__global ulong* out) {
  for (uint d = 0; d < 3; ++d) {
    out[get_global_id(d)] = get_local_id(d) + get_group_id(d) + get_local_size(d) +
                            get_num_groups(d) + get_global_size(d);
  }
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void spaces(
    __global uint* restrict out, __global const uint* restrict in, __constant uint* few,
    const __constant uint* more, entry value, uchar tiny, ushort small) {
  __local uint tile[GROUP];
  __local uint total;
  const size_t me = get_local_id(0);
  if (me == 0) total = 0;
  tile[me] = lookup(in, me) * primes[me % 4] + few[0] + more[0] + value.first + tiny + small;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&total, tile[GROUP - 1 - me]);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  out[me] = total;
}

#define MATHEMATICS(x, y)                                                                        \
  (min(x, y) + max(x, y) + clamp(x, y, y) + fmin(x, y) + fmax(x, y) + fma(x, y, x) + round(x) + \
   copysign(x, y) + sqrt(x) + fabs(x) + exp(x) + exp2(x) + log(x) + log2(x) + pow(x, y) +       \
   sin(x) + cos(x) + tanh(x) + rsqrt(x) + (isnan(x) || isinf(x) || isfinite(y) ? x : y))

__kernel void singles(__global float* f) {
  const float x = f[0];
  f[0] = MATHEMATICS(x, f[1]) + plain(x) + hidden(&x);
  f[1] = as_float(as_uint(x) + 1) + as_float(as_int(x));
  f[2] = x < FLT_MIN ? INFINITY : x < FLT_EPSILON ? NAN : FLT_MAX;
}

#ifdef cl_khr_fp64
__kernel void doubles(__global double* d) {
  const double x = d[0];
  d[0] = MATHEMATICS(x, d[1]);
  d[1] = as_double(as_ulong(x) + 1) + as_double(as_long(x));
  d[2] = x < DBL_MIN ? DBL_EPSILON : DBL_MAX;
}
#endif

#define BITS(x, y) \
  (clz(x) + popcount(x) + mul_hi(x, y) + min(x, y) + max(x, y) + clamp(x, y, y))

__kernel void integers(__global int* i, __global uint* u, __global long* l, __global ulong* w) {
  i[0] = BITS(i[0], i[1]) ? INT_MIN : INT_MAX;
  u[0] = BITS(u[0], u[1]) ^ UINT_MAX;
  l[0] = BITS(l[0], l[1]) ? LONG_MIN : LONG_MAX;
  w[0] = BITS(w[0], w[1]) ^ ULONG_MAX ^ min(get_global_id(0), (size_t)9);
}

#define ATOMICS(at)                                                                      \
  (atomic_add(at, 1) + atomic_sub(at, 1) + atomic_inc(at) + atomic_dec(at) +            \
   atomic_min(at, 1) + atomic_max(at, 1) + atomic_and(at, 1) + atomic_or(at, 1) +       \
   atomic_xor(at, 1) + atomic_xchg(at, 1) + atomic_cmpxchg(at, 1, 2))

__kernel void atomics(__global int* i, volatile __global uint* u) {
  i[1] = ATOMICS(i);
  u[1] = ATOMICS(u);
}

__kernel void vectors(__global float4* out, __global const uint4* in, __global const double2* d,
                      __global const ushort4* s) {
  const uint4 bits = in[get_global_id(0)];
  const float4 values = {(float)bits.x, (float)(bits.y + s->w), (float)d->y, as_float(bits.w)};
  out[get_global_id(0)] = values;
}

__kernel void fast_path(__global uint* out) {
#ifdef __CUDACC__
  out[0] = __shfl_down_sync(0xffffffffU, __ldg(out + 1), 1);
#else
  out[0] = out[1];
#endif
}
