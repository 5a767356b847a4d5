// How arcs are held while they are sorted into rows.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include <lockstep/operations.hpp>

namespace lockstep::graph {

/// Staged keys set the peak of memory, so they take four bytes where that is enough, or else six.
struct narrow_slot {
  using key_type = std::uint32_t;
  static constexpr bool weighted = false;
  static constexpr unsigned key_bits = 32;
  key_type bits;

  void store(std::uint64_t key) { bits = static_cast<key_type>(key); }
  key_type load() const { return bits; }
};

struct wide_slot {
  using key_type = std::uint64_t;
  static constexpr bool weighted = false;
  static constexpr unsigned key_bits = 48;
  std::array<std::uint16_t, 2> low;
  std::uint16_t high;

  void store(std::uint64_t key) {
    const auto word = static_cast<std::uint32_t>(key);
    std::memcpy(low.data(), &word, sizeof word);
    high = static_cast<std::uint16_t>(key >> 32);
  }
  key_type load() const { return key_type{high} << 32 | std::bit_cast<std::uint32_t>(low); }
};

template <class Slot>
struct weighted_slot : Slot {
  static constexpr bool weighted = true;
  std::array<std::uint16_t, 4> weight_bits;  // A double would bring padding.

  void store_weight(double weight) { std::memcpy(weight_bits.data(), &weight, sizeof weight); }
  double weight() const { return std::bit_cast<double>(weight_bits); }
};

/// Merges the weights of an arc that was listed several times. The sum is taken in the order of the
/// weights' bits, so that the order of the edges cannot change its rounding.
template <class Slot>
std::pair<double, double> sum_and_least(std::span<weighted_slot<Slot>> copies) {
  if (copies.size() > 2) {
    std::ranges::sort(copies, {}, [](const weighted_slot<Slot>& copy) {
      return std::bit_cast<std::uint64_t>(copy.weight());
    });
  }
  double total = copies.front().weight();
  double least = total;
  for (const weighted_slot<Slot>& copy : copies.subspan(1)) {
    total += copy.weight();
    least = min(least, copy.weight());
  }
  return {total, least};
}

}  // namespace lockstep::graph
