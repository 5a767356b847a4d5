#include "device/host_reduction.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "collective/fixed_order.hpp"
#include "collective/reducer.hpp"

namespace lockstep::detail {

void reduce_on_host(const collective_call& call, std::span<const region> inputs, std::byte* out,
                    byte_buffer& room) {
  constexpr std::size_t tile_items = 2048;  // a few levels' tiles stay in the first cache
  constexpr std::size_t tile_bytes = tile_items * sizeof(float);
  const reducer numbers(call, nullptr);
  const std::size_t total = inputs.front().bytes / call.bytes;
  std::byte* const tiles = room.at_least((std::bit_width(inputs.size()) + 3U) * tile_bytes);

  for (std::size_t first = 0; first < total; first += tile_items) {
    const std::size_t items = std::min(tile_items, total - first);
    const std::size_t offset = first * call.bytes;
    // A subtree may use its own tile and those after it.
    const auto fold = [&](const auto& again, range node, std::byte* tile) -> const std::byte* {
      if (node.size() == 1) return numbers.widen(inputs[node.start()].host + offset, tile, items);
      const std::byte* const left = again(again, {node.start(), seam_of(node)}, tile);
      const std::byte* const right = again(again, {seam_of(node), node.stop()}, tile + tile_bytes);
      numbers.join(tile, left, right, items);
      return tile;
    };
    const std::byte* const wide = fold(fold, {0, inputs.size()}, tiles);
    std::memmove(out + offset, numbers.finish(wide, tiles + tile_bytes, items, inputs.size()),
                 items * call.bytes);
  }
}

}  // namespace lockstep::detail
