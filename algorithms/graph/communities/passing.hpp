#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace lockstep::graph::multilevel {

/// Calls `visit(i)` for each `i` below `count` that passes `test`. It tests 64 before it visits
/// any, so that no branch and no address waits for a test's cache miss.
template <class Test, class Visit>
void for_each_passing(std::size_t count, Test test, Visit visit) {
  for (std::size_t first = 0; first < count; first += 64) {
    const std::size_t length = std::min<std::size_t>(64, count - first);
    std::uint64_t passed = 0;
    for (std::size_t i = 0; i < length; ++i) passed |= std::uint64_t{test(first + i)} << i;
    for (; passed != 0; passed &= passed - 1) {
      visit(first + static_cast<std::size_t>(std::countr_zero(passed)));
    }
  }
}

}  // namespace lockstep::graph::multilevel
