// The loops over batches of narrow numbers. batch_formats.hpp has the conversions themselves.

#include "numbers/codec.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "numbers/scalar_codec.hpp"
#include "numbers/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numbers/codec.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::detail::HWY_NAMESPACE {
namespace {

#if LOCKSTEP_HAS_VECTORS
#include "numbers/batch_formats.hpp"

constexpr std::size_t line = 64;

const std::uint8_t* raw(const std::byte* data) {
  return reinterpret_cast<const std::uint8_t*>(data);
}
std::uint8_t* raw(std::byte* data) { return reinterpret_cast<std::uint8_t*>(data); }

std::size_t bytes_to_next_line(const std::byte* data) {
  return -reinterpret_cast<std::uintptr_t>(data) % line;
}

/// Only whole lines bypass the cache: part of a line would cost a trip to memory of its own.
void stream_copy(std::byte* out, const std::byte* in, std::size_t size) {
  std::size_t at = std::min(size, bytes_to_next_line(out));
  const std::size_t end = at + (size - at) / line * line;
  std::memcpy(out, in, at);
  for (; at < end; at += vector_bytes)
    hn::Stream(hn::LoadU(bytes(), raw(in + at)), bytes(), raw(out + at));
  std::memcpy(out + end, in + end, size - end);
}

/// How many bytes ahead to fetch. The hardware's own prefetching stops at the end of a page.
constexpr std::size_t lookahead = 1024;

/// An address past the end is harmless, but may not be formed by pointer arithmetic.
HWY_INLINE void fetch_ahead(const void* data) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  hwy::Prefetch(reinterpret_cast<const char*>(reinterpret_cast<std::uintptr_t>(data) + lookahead));
}

// The two sources of batches to encode.
struct plain_floats {
  const float* in;

  HWY_INLINE void load(std::size_t index, batch& values) const {
    for (std::size_t i = 0; i < batch_vectors; ++i)
      values[i] = hn::LoadU(floats(), in + batch_values * index + lanes * i);
  }
};

template <class Format, std::size_t BatchBytes>
struct pair_sums {
  const std::uint8_t* left;
  const std::uint8_t* right;
  float factor;

  HWY_INLINE void load(std::size_t index, batch& values) const {
    const std::size_t at = index * BatchBytes;
    fetch_ahead(left + at);
    fetch_ahead(right + at);
    batch addends;
    Format::load(left + at, values);
    Format::load(right + at, addends);
    for (std::size_t i = 0; i < batch_vectors; ++i)
      values[i] = hn::Mul(hn::Add(values[i], addends[i]), hn::Set(floats(), factor));
  }
};

template <class T>
struct kernels {
  static constexpr std::size_t batch_items = batch_values / T::values_per_item;
  static constexpr std::size_t batch_bytes = batch_items * sizeof(T);

  static void decode(const std::byte* in, float* out, std::size_t items) {
    for (; items >= batch_items; items -= batch_items, in += batch_bytes, out += batch_values) {
      batch values;
      batch_format<T>::load(raw(in), values);
      for (std::size_t i = 0; i < batch_vectors; ++i)
        hn::StoreU(values[i], floats(), out + lanes * i);
    }
    scalar_codec<T>::decode(in, out, items);
  }

  template <class Format, std::size_t Batches, class Source>
  static HWY_INLINE void encode_run(Source source, std::size_t first, bool saturate, sink out) {
    constexpr std::size_t vectors_each = batch_bytes / vector_bytes;
    byte_vector codes[Batches * vectors_each];
    for (std::size_t i = 0; i < Batches; ++i) {
      batch values;
      source.load(first + i, values);
      Format::encode(values, saturate, codes + vectors_each * i);
    }
    out.put_or_stream(first * batch_bytes, codes);
  }

  template <class Format, class Source>
  static HWY_INLINE void encode_batches(Source source, std::size_t count, bool saturate, sink out) {
    if constexpr (block_type<T>) {
      // Finding a scale is a long chain of dependent steps. Several in a row can overlap.
      constexpr std::size_t group = 8;
      for (std::size_t first = 0; first < count; first += group) {
        const std::size_t size = std::min(group, count - first);
        batch values[group];
        std::uint8_t scales[group];
        for (std::size_t i = 0; i < size; ++i) {
          source.load(first + i, values[i]);
          scales[i] = Format::scale_of(values[i], saturate);
        }
        for (std::size_t i = 0; i < size; ++i)
          Format::store(values[i], scales[i], out, (first + i) * batch_bytes);
      }
    } else {
      constexpr std::size_t per_line = line / batch_bytes;
      std::size_t i = 0;
      for (; i + per_line <= count; i += per_line)
        encode_run<Format, per_line>(source, i, saturate, out);
      if (per_line > 1 && i < count) encode_run<Format, 1>(source, i, saturate, out);
    }
  }

  static void encode(const float* in, std::byte* out, std::size_t items, bool saturate) {
    const std::size_t count = items / batch_items;
    encode_batches<batch_format<T>>(plain_floats{in}, count, saturate, {raw(out), nullptr, false});
    scalar_codec<T>::encode(in + count * batch_values, out + count * batch_bytes,
                            items % batch_items, saturate);
  }

  /// Removes up to `items` from the front of a job, and returns them as a job of their own.
  static codec::pair_sum take(codec::pair_sum& job, std::size_t items) {
    codec::pair_sum front = job;
    front.items = std::min(items, job.items);
    const std::size_t size = front.items * sizeof(T);
    job.items -= front.items;
    job.left += size;
    job.right += size;
    job.out += size;
    if (job.second_out != nullptr) job.second_out += size;
    return front;
  }

  /// A streaming job's outputs must be aligned.
  static HWY_NOINLINE void add_directly(codec::pair_sum job) {
    using any_order =
        std::conditional_t<std::is_same_v<T, bfloat16>, shuffled_bfloat16, batch_format<T>>;
    const codec::pair_sum whole = take(job, job.items / batch_items * batch_items);
    const pair_sums<any_order, batch_bytes> sums{raw(whole.left), raw(whole.right),
                                                 1 / job.divisor};
    encode_batches<any_order>(sums, whole.items / batch_items, job.saturate,
                              {raw(whole.out), raw(whole.second_out), job.streaming});
    if (job.items != 0) scalar_codec<T>::add_pair(job);
  }

  /// Streams to outputs of any alignment, by way of a buffer that stays in the cache.
  static HWY_NOINLINE void add_staged(codec::pair_sum job) {
    constexpr std::size_t stage_items = block_type<T> ? line : 2048 / sizeof(T);  // whole lines
    alignas(line) std::byte stage[stage_items * sizeof(T)];
    while (job.items != 0) {
      const codec::pair_sum part = take(job, stage_items);
      add_directly({part.left, part.right, stage, nullptr, part.items, part.divisor, part.saturate,
                    /*streaming=*/false});
      stream_copy(part.out, stage, part.items * sizeof(T));
      if (part.second_out != nullptr) stream_copy(part.second_out, stage, part.items * sizeof(T));
    }
  }

  static void add_pair(const codec::pair_sum& job) {
    // In a long job, stores that straddle two lines cost more than a scalar start does.
    constexpr std::size_t long_job = 4096;
    codec::pair_sum rest = job;
    if (!block_type<T> && (job.streaming || job.items >= long_job))
      scalar_codec<T>::add_pair(take(rest, bytes_to_next_line(job.out) / sizeof(T)));
    if (!job.streaming) return add_directly(rest);

    if (!block_type<T> && bytes_to_next_line(rest.second_out) % vector_bytes == 0) {
      add_directly(rest);
    } else {
      add_staged(rest);
    }
    hwy::FlushStream();
  }
};
#else
template <class T>
using kernels = scalar_codec<T>;
#endif

template <class T>
constexpr codec codec_for{sizeof(T), T::values_per_item, kernels<T>::decode, kernels<T>::encode,
                          kernels<T>::add_pair};

const codec* find_codec(format type) {
  switch (type) {
    case format::float16:
      return &codec_for<float16>;
    case format::bfloat16:
      return &codec_for<bfloat16>;
    case format::float8_e4m3:
      return &codec_for<float8_e4m3>;
    case format::float8_e5m2:
      return &codec_for<float8_e5m2>;
    case format::mxfp8:
      return &codec_for<mxfp8>;
    default:
      return &codec_for<mxfp4>;
  }
}

}  // namespace
}  // namespace lockstep::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::detail {

HWY_EXPORT(find_codec);

const codec& codec_of(format type) noexcept { return *HWY_DYNAMIC_DISPATCH(find_codec)(type); }

}  // namespace lockstep::detail
#endif
