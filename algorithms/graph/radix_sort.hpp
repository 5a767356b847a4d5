#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <utility>

namespace lockstep::graph {

/// Sorts by unsigned numbers of at most `Bits` bits, least significant digit first, moving the keys
/// to and fro between `keys` and the equally long `spare`. Returns whichever holds the result.
template <unsigned Bits, class Key, class Number = std::identity>
std::span<Key> radix_sort(std::span<Key> keys, std::span<Key> spare, Number number = {}) {
  constexpr std::size_t worth_counting = 256;
  if (keys.size() < worth_counting || keys.size() > std::numeric_limits<std::uint32_t>::max()) {
    std::ranges::sort(keys, {}, number);
    return keys;
  }

  // A wider digit saves passes, but its counters and write positions fall out of the L1 cache.
  constexpr unsigned widest_digit = 11;
  constexpr unsigned passes = (Bits + widest_digit - 1) / widest_digit;
  constexpr unsigned digit_bits = (Bits + passes - 1) / passes;
  const auto digit = [number](Key key, unsigned pass) {
    return number(key) >> (pass * digit_bits) & ((1U << digit_bits) - 1);
  };

  std::array<std::array<std::uint32_t, std::size_t{1} << digit_bits>, passes> places = {};
  for (const Key key : keys) {
    for (unsigned pass = 0; pass < passes; ++pass) ++places[pass][digit(key, pass)];
  }
#pragma GCC unroll 8  // which makes each shift a constant
  for (unsigned pass = 0; pass < passes; ++pass) {
    auto& place = places[pass];
    if (place[digit(keys.front(), pass)] == keys.size()) continue;
    std::uint32_t total = 0;
    for (std::uint32_t& count : place) total += std::exchange(count, total);
    for (const Key key : keys) spare[place[digit(key, pass)]++] = key;
    std::swap(keys, spare);
  }
  return keys;
}

}  // namespace lockstep::graph
