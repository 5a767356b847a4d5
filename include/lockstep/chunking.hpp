#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace lockstep {

/// How a loop's range is cut into chunks. The body is called once for each non-empty chunk.
///
/// The bounds depend on the extent and on these two fields alone, never on the workers, which is
/// why a reduction gives the same bits on every machine.
struct chunking {
  /// Indexes in a chunk, so that chunk `k` starts at `k * grain`; with `cost_before`, the cost of a
  /// chunk. Zero makes up to 64 even chunks of a short range, and up to 1,024 of a long one.
  std::size_t grain = 0;

  /// For uneven work: the total cost of the indexes below `i`, for `i` from 0 to the extent. A
  /// sparse matrix's row offsets are such a function. It must not decrease, and several workers
  /// call it at once.
  std::function<std::uint64_t(std::size_t i)> cost_before = {};
};

}  // namespace lockstep
