// The narrow formats' bulk kernels, for the best instruction set that the CPU has.
#pragma once

#include <cstddef>

#include <lockstep/detail/format.hpp>

namespace lockstep::detail {

/// An item is one number, or one block of a block format. Pointers need only an item's alignment.
struct codec {
  /// `out = encode((decode(left) + decode(right)) / divisor)`, in one pass and to the same bits.
  struct pair_sum {
    const std::byte* left;
    const std::byte* right;
    std::byte* out;         ///< May be `left` or `right`.
    std::byte* second_out;  ///< The same, or null. It gets a copy.
    std::size_t items;
    float divisor;  ///< 1 or 2.
    bool saturate;
    bool streaming;  ///< The outputs had better bypass the cache. They are fenced on return.
  };

  std::size_t item_bytes;
  std::size_t values_per_item;
  void (*decode)(const std::byte* in, float* out, std::size_t items);
  void (*encode)(const float* in, std::byte* out, std::size_t items, bool saturate);
  void (*add_pair)(const pair_sum& job);
};

/// For a narrow format only.
const codec& codec_of(format type) noexcept;

}  // namespace lockstep::detail
