#include "cluster/mpi/letter.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <sys/mman.h>

namespace lockstep::detail::mpi {

letter stationery::blank(std::size_t bytes, const heading& head) {
  constexpr std::size_t cache_line = 64;
  const std::size_t room = std::bit_ceil(std::max(bytes, cache_line));
  const auto shelf = static_cast<std::size_t>(std::countr_zero(room));
  std::byte* const sheet = take(shelf, cache_line + room);
  std::byte* const start = sheet + cache_line - sizeof(heading);
  new (start) heading(head);
  return {
      {start, [self = shared_from_this(), shelf, sheet](void*) { self->take_back(shelf, sheet); }},
      bytes};
}

// Sheets are cut from huge pages, since each is copied twice and may be pinned for a network card.
std::byte* stationery::take(std::size_t shelf, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  constexpr std::size_t ream_bytes = 4 * huge_page;
  static_assert(letter::longest <= ream_bytes / 4);
  const std::lock_guard lock(mutex_);
  if (std::byte* const sheet = shelves_[shelf]) {
    shelves_[shelf] = *std::launder(reinterpret_cast<std::byte**>(sheet));
    return sheet;
  }
  if (bytes > uncut_.size()) {
    auto& ream = reams_.emplace_back();
    ream.reset(static_cast<std::byte*>(std::aligned_alloc(huge_page, ream_bytes)));
    if (!ream) throw std::bad_alloc();
    madvise(ream.get(), ream_bytes, MADV_HUGEPAGE);
    uncut_ = {ream.get(), ream_bytes};
  }
  return std::exchange(uncut_, uncut_.subspan(bytes)).data();
}

void stationery::take_back(std::size_t shelf, std::byte* sheet) noexcept {
  const std::lock_guard lock(mutex_);
  new (sheet) std::byte*(shelves_[shelf]);
  shelves_[shelf] = sheet;
}

}  // namespace lockstep::detail::mpi
