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

void step_sorter::take(const record& made) {
  const std::int64_t place = place_of(made);
  const std::int64_t lead = place - newest_.value_or(place);
  if (place < settled_before_ || lead < -widest_gap) return sums_->settle_late(made);
  if (lead > widest_gap) {
    settle_all();
    oldest_ = place;
  }
  newest_ = std::max(place, newest_.value_or(place));
  oldest_ = std::min(oldest_, place);
  pending_.push_back(made);
}

void step_sorter::settle_ripe() {
  if (pending_.size() > most_pending) {
    settle_all();
  } else if (proven_) {
    settle_before(*proven_ - steps_in_doubt);
  }
}

void step_sorter::settle_all() {
  if (newest_) settle_before(*newest_ + 1);
}

// A counting sort, which keeps each thread's order. Nearly every step has a record.
void step_sorter::settle_before(std::int64_t limit) {
  if (limit <= oldest_) return;
  const std::int64_t first = oldest_;
  const auto steps = static_cast<std::size_t>(limit - first);
  oldest_ = settled_before_ = limit;

  slots_.resize(pending_.size());
  in_order_.resize(pending_.size());
  ends_.assign(steps + 2, 0);
  for (std::size_t at = 0; at < pending_.size(); ++at) {
    slots_[at] = static_cast<std::uint32_t>(std::min(place_of(pending_[at]), limit) - first);
    ++ends_[slots_[at] + 1];
  }
  std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
  for (std::size_t at = 0; at < pending_.size(); ++at) {
    in_order_[ends_[slots_[at]]++] = &pending_[at];
  }

  std::size_t start = 0;
  for (std::size_t step = 0; step < steps; start = ends_[step++]) {
    if (ends_[step] > start)
      sums_->settle(std::span(in_order_).subspan(start, ends_[step] - start));
  }
  std::size_t kept = 0;
  for (; start + kept < in_order_.size(); ++kept) pending_[kept] = *in_order_[start + kept];
  pending_.resize(kept);
}

}  // namespace lockstep::detail::tracing
