#include <algorithm>
#include <bit>

#include <lockstep/detail/occupancy.hpp>

namespace lockstep::detail {
namespace {

// Threads hash into twice as many seats as there are participants, within these bounds.
constexpr std::size_t fewest_seats = 8;
constexpr std::size_t most_seats = 1024;
constexpr std::size_t longest_search = 8;

}  // namespace

occupancy::occupancy(std::size_t participants, seating rule)
    : seats_(rule == seating::by_index
                 ? participants
                 : std::bit_ceil(std::clamp(2 * participants, fewest_seats, most_seats))),
      holders_(rule == seating::by_index ? 0 : seats_.size()),
      hash_shift_(64 - std::countr_zero(seats_.size())) {}

occupancy::visit occupancy::search(std::uintptr_t thread, std::size_t first) noexcept {
  for (std::size_t step = 0; step < longest_search; ++step) {
    const std::size_t index = (first + step) & (seats_.size() - 1);
    std::uintptr_t holder = holders_[index].load();
    if (holder == thread ||
        (holder == 0 && holders_[index].compare_exchange_strong(holder, thread))) {
      return {seats_[index], true};
    }
  }
  return {seats_[first], false};
}

bool occupancy::is_empty() const noexcept {
  return std::ranges::all_of(
      seats_, [](const seat& each) { return each.visits.load() == 0 && each.guests.load() == 0; });
}

// This wait polls, because a thread that has left may not touch the barrier again to wake it.
void occupancy::wait_until_empty() const noexcept {
  using namespace std::chrono_literals;
  const auto all_have_left = [this] { return is_empty(); };
  if (!this_thread.has_fibers && spin_for(all_have_left, 2us)) return;
  sleepers never_woken;
  while (!never_woken.sleep_regardless(all_have_left, deadline_after(20us))) continue;
}

}  // namespace lockstep::detail
