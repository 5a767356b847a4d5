// Training's random numbers.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <utility>

#include "../learn/random_stream.hpp"

namespace lockstep::train::detail {

using learn::detail::random_stream;

enum class draw : std::uint8_t { epoch, deal, shares, sample, pace, fate, local_epoch, hold_out };

inline double gaussian(random_stream& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

/// A random order of the numbers below `size`, any place of which is computed on demand. So shards
/// share no array, and a checkpoint needs none. It is a Feistel network, applied again until the
/// result is in range.
class shuffled {
 public:
  shuffled(std::size_t size, random_stream random) noexcept
      : size_(size), half_((static_cast<unsigned>(std::bit_width(size | 15U)) + 1) / 2) {
    for (std::uint64_t& key : keys_) key = random.bits();
  }

  /// Requires a place below the size.
  std::size_t operator[](std::size_t place) const noexcept {
    do {
      std::uint64_t left = place >> half_;
      std::uint64_t right = place - (left << half_);
      for (const std::uint64_t key : keys_) {
        left = std::exchange(right, left ^ (mix(right ^ key) >> (64 - half_)));
      }
      place = left << half_ | right;
    } while (place >= size_);
    return place;
  }

 private:
  static std::uint64_t mix(std::uint64_t bits) noexcept {
    bits *= 0xBF58'476D'1CE4'E5B9;
    return (bits ^ bits >> 29U) * 0x94D0'49BB'1331'11EB;
  }

  std::size_t size_;
  unsigned half_;
  std::array<std::uint64_t, 6> keys_{};
};

}  // namespace lockstep::train::detail
