#include <bit>
#include <string>

#include <lockstep/detail/chunk_plan.hpp>
#include <lockstep/error.hpp>

namespace lockstep::detail {
namespace {

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t step) {
  return value / step + (value % step != 0 ? 1 : 0);
}

// A short range may be of heavy items, so it is cut finely. Otherwise a chunk should outweigh the
// few nanoseconds that it costs, and a long range should still have several for each of 128 cores.
// A power of two divides evenly among most machines' cores. Changing any of this changes the bits
// of every reduction that relies on it.
std::uint64_t default_chunks(std::uint64_t extent) {
  constexpr std::uint64_t fewest_chunks = 64;
  constexpr std::uint64_t most_chunks = 1024;
  constexpr std::uint64_t ample_grain = 1024;
  return std::min(extent,
                  std::clamp(std::bit_floor(extent / ample_grain), fewest_chunks, most_chunks));
}

}  // namespace

std::size_t checked_extent(std::size_t extent) {
  if (extent <= PTRDIFF_MAX) return extent;
  throw error("an extent is negative: " + std::to_string(static_cast<std::ptrdiff_t>(extent)));
}

chunk_plan::chunk_plan(std::size_t extent, const chunking& rule) : extent_(checked_extent(extent)) {
  if (extent == 0) return;
  if (!rule.cost_before && rule.grain != 0) {
    grain_ = rule.grain;
    size_ = divide_up(extent, grain_);
    return;
  }
  if (!rule.cost_before) {
    constexpr std::size_t floats_per_line = 16;
    size_ = default_chunks(extent);
    grain_ = extent / size_;
    spare_ = (extent % size_ << spare_shift) / size_;
    if (grain_ >= 4 * floats_per_line) alignment_mask_ = ~(floats_per_line - 1);
    return;
  }

  const std::uint64_t first = rule.cost_before(0);
  const std::uint64_t last = rule.cost_before(extent);
  if (last < first) throw error("cost_before must not decrease: it is a running total");
  const std::uint64_t total = std::max<std::uint64_t>(last - first, 1);
  const std::size_t usual_chunks = default_chunks(std::max<std::uint64_t>(extent, total));
  // More chunks than indexes would only add empty ones.
  grain_ = std::max(rule.grain != 0 ? rule.grain : divide_up(total, usual_chunks),
                    divide_up(total, extent));
  size_ = divide_up(total, grain_);
  by_cost_ = &rule;
}

// The first index whose running total reaches the chunk's share.
std::size_t chunk_plan::start_by_cost(std::size_t chunk) const {
  if (chunk == 0) return 0;
  const std::uint64_t wanted = by_cost_->cost_before(0) + chunk * grain_;
  std::size_t low = 0;
  for (std::size_t high = extent_; low < high;) {
    const std::size_t middle = low + (high - low) / 2;
    if (by_cost_->cost_before(middle) < wanted) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace lockstep::detail
