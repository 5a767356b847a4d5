#include "cluster/mpi/letter.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace lockstep::detail::mpi {

letter stationery::blank(std::size_t bytes, const heading& head) {
  constexpr std::size_t cache_line = 64;
  const std::size_t room = std::bit_ceil(std::max(bytes, cache_line));
  const auto shelf = static_cast<std::size_t>(std::countr_zero(room));
  byte_buffer sheet;
  if (const std::lock_guard lock(mutex_); !shelves_.at(shelf).empty()) {
    sheet = std::move(shelves_[shelf].back());
    shelves_[shelf].pop_back();
  }
  std::byte* const start = sheet.at_least(cache_line + room) + cache_line - sizeof(heading);
  new (start) heading(head);
  auto give_back = [self = shared_from_this(), shelf, sheet = std::move(sheet)](void*) mutable {
    self->take_back(shelf, sheet);
  };
  return {{start, std::move(give_back)}, bytes};
}

void stationery::take_back(std::size_t shelf, byte_buffer& sheet) noexcept {
  try {
    const std::lock_guard lock(mutex_);
    shelves_[shelf].push_back(std::move(sheet));
  } catch (...) {  // NOLINT(bugprone-empty-catch): then it is freed instead
  }
}

}  // namespace lockstep::detail::mpi
