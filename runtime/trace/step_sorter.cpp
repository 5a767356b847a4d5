#include "trace/step_sorter.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace lockstep::detail::tracing {
namespace {

// An arrival in step n + 2 shows that all have arrived in n + 1. A member of a dynamic barrier may
// also arrive one phase early.
constexpr std::int64_t steps_in_doubt = 2;

// Beyond this, steps are settled with the records that there are, to bound the memory.
constexpr std::size_t most_pending = std::size_t{1} << 18;

// Sorting takes memory for every step in between, and a member may wake up in a much later phase.
constexpr std::int64_t widest_gap = 1 << 16;

}  // namespace

std::int64_t step_sorter::place_of(const record& made) const noexcept {
  const std::int64_t near = newest_.value_or(made.step);
  const std::uint32_t ahead = made.step - static_cast<std::uint32_t>(near);
  return near + (static_cast<std::int32_t>(ahead << 1) >> 1);
}

void step_sorter::take(const record& made) {
  const std::int64_t place = place_of(made);
  const std::int64_t lead = place - newest_.value_or(place);
  if (place < settled_before_ || lead < -widest_gap) return sums_->settle_late(made);
  if (lead > widest_gap) settle_all();
  newest_ = std::max(place, newest_.value_or(place));
  pending_.push_back(made);
}

void step_sorter::settle_ripe() {
  if (pending_.size() > most_pending) {
    settle_all();
  } else if (proven_) {
    settle_before(*proven_ - steps_in_doubt);
  }
  proven_ = newest_;
}

void step_sorter::settle_all() {
  if (newest_) settle_before(*newest_ + 1);
}

// A counting sort, which keeps each thread's order. Nearly every step has a record.
void step_sorter::settle_before(std::int64_t limit) {
  if (limit <= settled_before_) return;
  settled_before_ = limit;
  std::int64_t first = limit;
  for (const record& each : pending_) first = std::min(first, place_of(each));
  const auto slot_of = [&](const record& each) {
    return static_cast<std::size_t>(std::min(place_of(each), limit) - first);
  };

  const auto steps = static_cast<std::size_t>(limit - first);
  ends_.assign(steps + 2, 0);
  for (const record& each : pending_) ++ends_[slot_of(each) + 1];
  std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
  in_order_.resize(pending_.size());
  for (const record& each : pending_) in_order_[ends_[slot_of(each)]++] = &each;

  for (std::size_t step = 0, start = 0; step < steps; start = ends_[step++]) {
    if (ends_[step] > start)
      sums_->settle(std::span(in_order_).subspan(start, ends_[step] - start));
  }
  std::erase_if(pending_, [&](const record& each) { return place_of(each) < limit; });
}

}  // namespace lockstep::detail::tracing
