#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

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

/// Rounds of the odd-even transposition sort, which has no branches to mispredict. So many sort any
/// run of as many keys that lies in its right place.
template <std::integral Key>
void transpose_neighbours(std::span<Key> keys, std::size_t rounds) {
  for (std::size_t round = 0; round < rounds; ++round) {
    for (std::size_t i = round % 2; i + 1 < keys.size(); i += 2) {
      const Key left = keys[i];
      const Key right = keys[i + 1];
      const Key swap = (left ^ right) & (right < left ? ~Key{0} : Key{0});
      keys[i] = left ^ swap;
      keys[i + 1] = right ^ swap;
    }
  }
}

/// Sorts `keys` into the equally long `sorted`, if few share their bits from `shift` up, which are
/// below `groups`. One pass by those bits then leaves little for an insertion sort.
template <class Key, class Number = std::identity>
bool sort_small_groups(std::span<const Key> keys, std::span<Key> sorted, unsigned shift,
                       std::size_t groups, Number number = {}) {
  // With more, the insertions' mispredicted branches cost more than the radix sort's passes.
  constexpr std::size_t greatest_mean = 6;
  constexpr std::uint32_t greatest_size = 32;
  constexpr std::uint32_t most_rounds = 6;  // more would serve only the few longer groups
  if (keys.size() > greatest_mean * groups || keys.size() < groups / 4) return false;

  std::vector<std::uint32_t> places(groups);
  for (const Key key : keys) ++places[number(key) >> shift];
  const std::uint32_t longest = std::ranges::max(places);
  if (longest > greatest_size) return false;
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
  for (const Key key : keys) sorted[places[number(key) >> shift]++] = key;

  if constexpr (std::is_integral_v<Key>) {
    transpose_neighbours(sorted, std::min(longest, most_rounds));
    if (longest <= most_rounds) return true;
  }
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    const Key key = sorted[i];
    std::size_t at = i;
    for (; at > 0 && number(key) < number(sorted[at - 1]); --at) sorted[at] = sorted[at - 1];
    sorted[at] = key;
  }
  return true;
}

}  // namespace lockstep::graph
