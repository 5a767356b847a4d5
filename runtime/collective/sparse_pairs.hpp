#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <lockstep/detail/byte_buffer.hpp>
#include <lockstep/range.hpp>

#include "collective/kernels.hpp"

namespace lockstep::detail {

/// A view of index and value pairs, held in columns as a `sparse_vector` holds them.
template <class Real>
struct sparse_pairs {
  Real* values = nullptr;
  std::uint32_t* lows = nullptr;
  std::uint32_t* highs = nullptr;  ///< Null if no index has more than 32 bits.
  std::size_t size = 0;

  static std::size_t bytes_for(std::size_t count, bool is_wide) noexcept {
    return count * (sizeof(Real) + (is_wide ? 2 : 1) * sizeof(std::uint32_t));
  }

  /// Lays out `count` pairs in `bytes_for` them.
  static sparse_pairs at(std::byte* bytes, std::size_t count, bool is_wide) noexcept {
    auto* const indexes = reinterpret_cast<std::uint32_t*>(bytes + count * sizeof(Real));
    return {reinterpret_cast<Real*>(bytes), indexes, is_wide ? indexes + count : nullptr, count};
  }

  /// As many as fit.
  static sparse_pairs in(const byte_buffer& scratch, bool is_wide) noexcept {
    return at(scratch.data(), scratch.size() / bytes_for(1, is_wide), is_wide);
  }

  std::size_t index(std::size_t place) const noexcept {
    return highs == nullptr ? lows[place] : std::size_t{highs[place]} << 32 | lows[place];
  }

  void set(std::size_t place, std::size_t index, Real value) const noexcept {
    values[place] = value;
    lows[place] = static_cast<std::uint32_t>(index);
    if (highs != nullptr) highs[place] = static_cast<std::uint32_t>(index >> 32);
  }

  sparse_pairs first(std::size_t count) const noexcept { return {values, lows, highs, count}; }
  sparse_pairs after(std::size_t count) const noexcept {
    return {values + count, lows + count, highs == nullptr ? nullptr : highs + count, size - count};
  }

  /// These two are for ascending indexes.
  std::size_t count_below(std::size_t limit) const noexcept {
    const auto is_below = [&](const std::uint32_t& low) {
      return index(static_cast<std::size_t>(&low - lows)) < limit;
    };
    return static_cast<std::size_t>(std::partition_point(lows, lows + size, is_below) - lows);
  }
  sparse_pairs within(range indexes) const noexcept {
    return first(count_below(indexes.stop())).after(count_below(indexes.start()));
  }

  void spread_over(Real* dense) const noexcept {
    for (const std::size_t place : range(0, size)) dense[index(place)] = values[place];
  }

  /// Copies the pairs to the front of `room`, and returns the rest of it.
  sparse_pairs copy_to(sparse_pairs room) const noexcept {
    const auto copy = [this]<class Item>(Item* to, const Item* from) {
      copy_bytes(reinterpret_cast<std::byte*>(to), reinterpret_cast<const std::byte*>(from),
                 size * sizeof(Item), false);
    };
    if (size == 0) return room;
    copy(room.values, values);
    copy(room.lows, lows);
    if (highs != nullptr) copy(room.highs, highs);
    return room.after(size);
  }
};

}  // namespace lockstep::detail
