// Item-by-item arithmetic, copying and merging, for the best instruction set that the CPU has.
#pragma once

#include <cstddef>

#include <lockstep/detail/format.hpp>
#include <lockstep/detail/opcode.hpp>

namespace lockstep::detail {

/// `out[i] = left[i] op right[i]`. Pointers need only an item's alignment.
struct join_task {
  const std::byte* left;
  const std::byte* right;
  std::byte* out;         ///< May be either input.
  std::byte* second_out;  ///< The same, or null. It gets a copy.
  std::size_t items;
  bool streaming;  ///< The outputs had better bypass the cache.
};

using join_kernel = void (*)(const join_task&);

/// For the integer formats, `float32` and `float64`. Integers wrap, and `mean` halves the sum.
join_kernel join_kernel_of(format numbers, opcode code) noexcept;

/// For `float32` and `float64`. `out` may be `in`.
void divide(format numbers, std::byte* out, const std::byte* in, std::size_t items,
            std::size_t divisor) noexcept;

/// Between two cores' caches this beats `memcpy`, which turns to the CPU's string instructions.
void copy_bytes(std::byte* out, const std::byte* in, std::size_t bytes, bool streaming) noexcept;

/// No atomic operation orders streamed stores. This does, for all that the thread has made.
void finish_streaming() noexcept;

template <class Real>
struct sparse_pairs;

/// How many pairs have been taken from each list, and how many written.
struct merge_progress {
  std::size_t left = 0;
  std::size_t right = 0;
  std::size_t out = 0;
};

/// Adds two lists of ascending 32-bit indexes, until either has less than a vector left. `room`
/// must be as long as both together.
merge_progress begin_merge(const sparse_pairs<float>& left, const sparse_pairs<float>& right,
                           const sparse_pairs<float>& room) noexcept;

}  // namespace lockstep::detail
