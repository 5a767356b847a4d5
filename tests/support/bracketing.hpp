#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace lockstep::test {

/// Neither associative nor commutative, so its result tells exactly how values were bracketed.
inline std::uint64_t bracket(std::uint64_t left, std::uint64_t right) {
  const std::uint64_t mixed = (left * 0x9E37'79B9'7F4A'7C15 + right) * 0xBF58'476D'1CE4'E5B9;
  return mixed ^ (mixed >> 29);
}

/// The fixed order over the values 0 to `count - 1`, written the obvious way: pair off neighbours
/// until one value is left.
inline std::uint64_t bracketed(std::size_t count) {
  std::vector<std::uint64_t> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = i;
  while (values.size() > 1) {
    std::vector<std::uint64_t> next;
    for (std::size_t i = 0; i < values.size(); i += 2) {
      next.push_back(i + 1 < values.size() ? bracket(values[i], values[i + 1]) : values[i]);
    }
    values = std::move(next);
  }
  return values.front();
}

}  // namespace lockstep::test
