#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/graph/vertex.hpp>
#include <lockstep/numa_array.hpp>

namespace lockstep::graph::multilevel {

/// When each vertex that has arcs may move. A round has `count` turns, and the vertices of one turn
/// choose at the same time. Workers share a turn by blocks: runs of vertices with equally many
/// arcs. Nothing here depends on the number of workers.
class turns {
 public:
  /// More turns let vertices choose on fresher facts, and cost more barriers.
  static constexpr std::size_t count = 32;

  turns(runtime& rt, std::span<const std::uint64_t> arcs_before, std::uint64_t seed);

  std::size_t blocks() const { return bounds_.size(); }

  /// They ascend, from one block to the next too.
  std::span<const vertex> vertices(std::size_t turn, std::size_t block) const {
    return {order_.data() + bounds_[block][turn], order_.data() + bounds_[block][turn + 1]};
  }

 private:
  numa_array<vertex> order_;
  std::vector<std::array<vertex, count + 1>> bounds_;
};

/// What one block's vertices ask for in a turn, on cache lines of its own.
template <class Request>
struct alignas(128) block_requests : std::vector<Request> {};

/// Scrambles the bits, as SplitMix64 does.
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits += 0x9E37'79B9'7F4A'7C15;
  bits = (bits ^ bits >> 30U) * 0xBF58'476D'1CE4'E5B9;
  bits = (bits ^ bits >> 27U) * 0x94D0'49BB'1331'11EB;
  return bits ^ bits >> 31U;
}

}  // namespace lockstep::graph::multilevel
