#include "layout.hpp"

#include <algorithm>
#include <vector>

// Inlined, so that a user of the library links nothing more.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace lockstep::graph::binary {

std::uint64_t header::checksum() const {
  return XXH3_64bits(this, offsetof(header, header_checksum));
}

std::uint64_t body_checksum(runtime& rt, const header& head, const graph_parts& parts) {
  constexpr std::size_t block_bytes = std::size_t{1} << 20;
  std::vector<std::span<const std::byte>> blocks;
  for_each_array(head, parts, [&](const auto& array, std::uint64_t) {
    const std::span<const std::byte> bytes = std::as_bytes(array);
    for (std::size_t start = 0; start < bytes.size(); start += block_bytes) {
      blocks.push_back(bytes.subspan(start, std::min(block_bytes, bytes.size() - start)));
    }
  });
  std::vector<std::uint64_t> sums(blocks.size());
  rt.for_each(blocks.size(), [&](range chunk) {
    for (std::size_t i : chunk) sums[i] = XXH3_64bits(blocks[i].data(), blocks[i].size());
  });
  return XXH3_64bits(sums.data(), sums.size() * sizeof(std::uint64_t));
}

}  // namespace lockstep::graph::binary
