#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>
#include <span>
#include <utility>

namespace lockstep::graph {

/// Sorts unsigned keys of at most `bits` bits, least significant digit first, moving them to and
/// fro between `keys` and the equally long `spare`. Returns whichever holds the result.
template <class Key>
std::span<Key> radix_sort(std::span<Key> keys, std::span<Key> spare, unsigned bits) {
  // A wider digit saves passes, but its counters and write positions fall out of the L1 cache.
  constexpr unsigned widest_digit = 11;
  constexpr std::size_t worth_counting = 256;
  if (keys.size() < worth_counting || bits == 0) {
    std::sort(keys.begin(), keys.end());
    return keys;
  }
  const unsigned passes = (bits + widest_digit - 1) / widest_digit;
  const unsigned digit_bits = (bits + passes - 1) / passes;
  const std::size_t digits = std::size_t{1} << digit_bits;
  const std::size_t mask = digits - 1;

  std::array<std::size_t, std::size_t{1} << widest_digit> place;
  for (unsigned shift = 0; shift < bits; shift += digit_bits) {
    std::fill_n(place.begin(), digits, 0);
    for (const Key key : keys) ++place[(key >> shift) & mask];
    std::exclusive_scan(place.begin(), place.begin() + digits, place.begin(), std::size_t{0});
    for (const Key key : keys) spare[place[(key >> shift) & mask]++] = key;
    std::swap(keys, spare);
  }
  return keys;
}

}  // namespace lockstep::graph
