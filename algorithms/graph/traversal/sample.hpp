#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace lockstep::graph::traversing {

/// Indexes below `extent` that are spread evenly, but not in step with any pattern in a graph.
/// There are enough to tell what is typical, and few enough to cost microseconds.
inline std::vector<std::uint64_t> sample_below(std::uint64_t extent) {
  constexpr std::uint64_t most = 256;
  constexpr std::uint64_t golden_ratio = 0x9E37'79B9'7F4A'7C15;
  std::vector<std::uint64_t> sample(std::min(extent, most));
  for (std::uint64_t i = 0; i < sample.size(); ++i) {
    const std::uint64_t start = extent * i / sample.size();
    const std::uint64_t stop = extent * (i + 1) / sample.size();
    sample[i] = start + (i * golden_ratio >> 24) % (stop - start);
  }
  return sample;
}

}  // namespace lockstep::graph::traversing
