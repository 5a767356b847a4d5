#include "collective/kernels.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "collective/sparse_pairs.hpp"
#include "numbers/simd.hpp"
#include "topology/prefetch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "collective/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
#include "collective/sparse_merge-inl.hpp"

namespace lockstep::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t line = 64;

// The hardware's prefetcher stops at each page, and never asks for a line in order to write it.
constexpr std::size_t lead = 1024;

template <opcode Code, class D>
HWY_INLINE hn::Vec<D> apply(D d, hn::Vec<D> left, hn::Vec<D> right) {
  using item = hn::TFromD<D>;
  if constexpr (Code == opcode::sum) {
    return hn::Add(left, right);
  } else if constexpr (Code == opcode::mean) {
    return hn::Mul(hn::Add(left, right), hn::Set(d, item{0.5}));
  } else if constexpr (Code == opcode::product) {
    return hn::Mul(left, right);
  } else if constexpr (Code == opcode::bit_and) {
    return hn::And(left, right);
  } else if constexpr (Code == opcode::bit_or) {
    return hn::Or(left, right);
  } else if constexpr (Code == opcode::bit_xor) {
    return hn::Xor(left, right);
  } else if constexpr (std::is_integral_v<item>) {
    return Code == opcode::min ? hn::Min(left, right) : hn::Max(left, right);
  } else {
    // The CPU's own min and max keep or drop a NaN by which side it is on.
    const auto right_wins = Code == opcode::min ? hn::Lt(right, left) : hn::Lt(left, right);
    return hn::IfThenElse(hn::Or(right_wins, hn::IsNaN(right)), right, left);
  }
}

std::size_t bytes_to_next_line(const void* address) {
  return -reinterpret_cast<std::uintptr_t>(address) % line;
}

template <class T, opcode Code>
class joiner {
 public:
  explicit joiner(const join_task& task)
      : left_(reinterpret_cast<const T*>(task.left)),
        right_(reinterpret_cast<const T*>(task.right)),
        out_(reinterpret_cast<T*>(task.out)),
        second_out_(reinterpret_cast<T*>(task.second_out)) {}

  // Whole lines of the first output get the main loop, so that no store straddles two.
  static void run(const join_task& task) {
    const joiner self(task);
    const std::size_t gap = bytes_to_next_line(task.out);
    const std::size_t head = std::min(gap / sizeof(T), task.items);
    const std::size_t tail = head + (task.items - head) / per_line * per_line;
    self.singles(0, head);
    if (task.streaming && gap % sizeof(T) == 0) {
      self.lines<true>(head, tail);
    } else {
      self.lines<false>(head, tail);
    }
    self.singles(tail, task.items);
  }

 private:
  static constexpr std::size_t per_line = line / sizeof(T);

  HWY_INLINE void singles(std::size_t start, std::size_t stop) const {
    const hn::CappedTag<T, 1> d;
    for (std::size_t i = start; i < stop; ++i) {
      const auto joined = apply<Code>(d, hn::LoadU(d, left_ + i), hn::LoadU(d, right_ + i));
      hn::StoreU(joined, d, out_ + i);
      if (second_out_ != nullptr) hn::StoreU(joined, d, second_out_ + i);
    }
  }

  template <bool Streaming>
  HWY_INLINE void lines(std::size_t start, std::size_t stop) const {
    const hn::ScalableTag<T> d;
    const auto each_vector = [&](const auto& store) HWY_ATTR {
      for (std::size_t first = start; first < stop; first += per_line) {
        if (const std::size_t ahead = first + lead / sizeof(T); !Streaming && ahead < stop) {
          __builtin_prefetch(left_ + ahead);
          __builtin_prefetch(right_ + ahead);
          prefetch_to_write(out_ + ahead);
          if (second_out_ != nullptr) prefetch_to_write(second_out_ + ahead);
        }
        for (std::size_t lane = 0; lane < per_line; lane += hn::Lanes(d)) {
          const std::size_t i = first + lane;
          store(apply<Code>(d, hn::LoadU(d, left_ + i), hn::LoadU(d, right_ + i)), i);
        }
      }
    };
    const auto to_first = [&](auto joined, std::size_t i) HWY_ATTR {
      if constexpr (Streaming) {
        hn::Stream(joined, d, out_ + i);
      } else {
        hn::StoreU(joined, d, out_ + i);
      }
    };
    if (second_out_ == nullptr) {
      each_vector(to_first);
    } else if (Streaming &&
               bytes_to_next_line(second_out_ + start) % (hn::Lanes(d) * sizeof(T)) == 0) {
      each_vector([&](auto joined, std::size_t i) HWY_ATTR {
        to_first(joined, i);
        hn::Stream(joined, d, second_out_ + i);
      });
    } else {
      each_vector([&](auto joined, std::size_t i) HWY_ATTR {
        to_first(joined, i);
        hn::StoreU(joined, d, second_out_ + i);
      });
    }
  }

  const T* left_;
  const T* right_;
  T* out_;
  T* second_out_;
};

// Highway 1.0 has no product of 8- or 64-bit lanes, so the compiler does what it can.
template <class T>
void multiply_plainly(const join_task& task) {
  const auto* const left = reinterpret_cast<const T*>(task.left);
  const auto* const right = reinterpret_cast<const T*>(task.right);
  auto* const out = reinterpret_cast<T*>(task.out);
  const std::size_t items = task.items;
  for (std::size_t i = 0; i < items; ++i) out[i] = static_cast<T>(left[i] * right[i]);
  if (task.second_out != nullptr) std::memcpy(task.second_out, out, items * sizeof(T));
}

template <class T>
join_kernel kernel_for(opcode code) {
  if (code == opcode::min) return joiner<T, opcode::min>::run;
  if (code == opcode::max) return joiner<T, opcode::max>::run;
  if constexpr (std::is_floating_point_v<T>) {
    if (code == opcode::product) return joiner<T, opcode::product>::run;
    return code == opcode::mean ? joiner<T, opcode::mean>::run : joiner<T, opcode::sum>::run;
  } else {
    using bits = std::make_unsigned_t<T>;
    if (code == opcode::sum) return joiner<bits, opcode::sum>::run;
    if (code == opcode::bit_and) return joiner<bits, opcode::bit_and>::run;
    if (code == opcode::bit_or) return joiner<bits, opcode::bit_or>::run;
    if (code == opcode::bit_xor) return joiner<bits, opcode::bit_xor>::run;
    if constexpr (LOCKSTEP_HAS_VECTORS && (sizeof(T) == 2 || sizeof(T) == 4)) {
      return joiner<bits, opcode::product>::run;
    } else {
      return multiply_plainly<std::conditional_t<sizeof(T) == 2, std::int16_t, bits>>;
    }
  }
}

join_kernel pick_kernel(format numbers, opcode code) {
  switch (numbers) {
    case format::int8:
      return kernel_for<std::int8_t>(code);
    case format::int16:
      return kernel_for<std::int16_t>(code);
    case format::int32:
      return kernel_for<std::int32_t>(code);
    case format::int64:
      return kernel_for<std::int64_t>(code);
    case format::uint8:
      return kernel_for<std::uint8_t>(code);
    case format::uint16:
      return kernel_for<std::uint16_t>(code);
    case format::uint32:
      return kernel_for<std::uint32_t>(code);
    case format::uint64:
      return kernel_for<std::uint64_t>(code);
    case format::float32:
      return kernel_for<float>(code);
    default:
      return kernel_for<double>(code);
  }
}

template <class T>
void divide_items(T* out, const T* in, std::size_t items, T divisor) {
  const hn::ScalableTag<T> d;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= items; i += hn::Lanes(d)) {
    hn::StoreU(hn::Div(hn::LoadU(d, in + i), hn::Set(d, divisor)), d, out + i);
  }
  for (; i < items; ++i) out[i] = in[i] / divisor;
}

void divide_reals(format numbers, std::byte* out, const std::byte* in, std::size_t items,
                  std::size_t divisor) {
  if (numbers == format::float32) {
    divide_items(reinterpret_cast<float*>(out), reinterpret_cast<const float*>(in), items,
                 static_cast<float>(divisor));
  } else {
    divide_items(reinterpret_cast<double*>(out), reinterpret_cast<const double*>(in), items,
                 static_cast<double>(divisor));
  }
}

void copy_lines(std::byte* out, const std::byte* in, std::size_t bytes, bool streaming) {
  const hn::ScalableTag<std::uint8_t> d;
  const auto* const from = reinterpret_cast<const std::uint8_t*>(in);
  auto* const to = reinterpret_cast<std::uint8_t*>(out);
  const std::size_t head = std::min(bytes_to_next_line(out), bytes);
  const std::size_t tail = head + (bytes - head) / line * line;
  std::memcpy(out, in, head);
  for (std::size_t start = head; start < tail; start += line) {
    if (!streaming && start + lead < tail) {
      __builtin_prefetch(from + start + lead);
      prefetch_to_write(to + start + lead);
    }
    for (std::size_t lane = 0; lane < line; lane += hn::Lanes(d)) {
      const std::size_t i = start + lane;
      streaming ? hn::Stream(hn::LoadU(d, from + i), d, to + i)
                : hn::Store(hn::LoadU(d, from + i), d, to + i);
    }
  }
  std::memcpy(out + tail, in + tail, bytes - tail);
}

}  // namespace
}  // namespace lockstep::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::detail {

HWY_EXPORT(pick_kernel);
HWY_EXPORT(divide_reals);
HWY_EXPORT(copy_lines);
HWY_EXPORT(merge_pair_vectors);

join_kernel join_kernel_of(format numbers, opcode code) noexcept {
  return HWY_DYNAMIC_DISPATCH(pick_kernel)(numbers, code);
}

void divide(format numbers, std::byte* out, const std::byte* in, std::size_t items,
            std::size_t divisor) noexcept {
  HWY_DYNAMIC_DISPATCH(divide_reals)(numbers, out, in, items, divisor);
}

void copy_bytes(std::byte* out, const std::byte* in, std::size_t bytes, bool streaming) noexcept {
  constexpr std::size_t least_for_strings = 2048;
  if (bytes < least_for_strings) {
    std::memcpy(out, in, bytes);
  } else {
    HWY_DYNAMIC_DISPATCH(copy_lines)(out, in, bytes, streaming);
  }
}

merge_progress begin_merge(const sparse_pairs<float>& left, const sparse_pairs<float>& right,
                           const sparse_pairs<float>& room) noexcept {
  return HWY_DYNAMIC_DISPATCH(merge_pair_vectors)(left, right, room);
}

void finish_streaming() noexcept { hwy::FlushStream(); }

}  // namespace lockstep::detail
#endif
