#include "superstep/loop.hpp"

namespace lockstep::detail {
namespace {

// Taking a lot costs an atomic add; a loop ends about half a lot late. This also bounds the cells.
constexpr std::size_t most_lots_per_worker = 128;

}  // namespace

lot_plan::lot_plan(std::size_t chunks, std::size_t workers, unsigned coarseness) noexcept
    : chunks_(chunks) {
  if (chunks == 0) return;
  while ((chunks - 1) >> shift_ >= workers * most_lots_per_worker) ++shift_;
  size_ = static_cast<std::uint32_t>((chunks - 1) >> shift_) + 1;
  each_ = size_ / static_cast<std::uint32_t>(workers);
  spare_ = size_ % static_cast<std::uint32_t>(workers);
  for (; coarseness > 0 && spare_ == 0 && each_ % 2 == 0; --coarseness) {
    ++shift_;
    size_ /= 2;
    each_ /= 2;
  }
}

}  // namespace lockstep::detail
