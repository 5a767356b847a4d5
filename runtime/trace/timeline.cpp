#include "trace/timeline.hpp"

#include <algorithm>
#include <utility>

namespace lockstep::detail::tracing {
namespace {

constexpr std::size_t most_pages = 16;
constexpr std::size_t most_slices_in_step = 4096;
constexpr std::size_t most_slices_prepared = 4096;  // in each page
constexpr std::size_t most_marks_at_each_end = 2048;

}  // namespace

timeline::timeline(std::size_t slices)
    : page_size_(slices / most_pages), slice_limit_(most_slices_in_step), blank_(most_pages + 1) {
  // Page faults would otherwise double the cost of the first ten thousand steps.
  const std::size_t room = std::min(page_size_, most_slices_prepared);
  for (page& each : blank_) {
    each.slices.resize(room);
    each.steps.resize(room / 4);
    each.slices.clear();
    each.steps.clear();
  }
  take_blank();
}

void timeline::take_blank() {
  open_ = std::move(blank_.back());
  blank_.pop_back();
}

void timeline::add(const step_summary& summary) {
  open_.steps.push_back({summary, open_.slices.size()});
  prefetch_ahead_of(&open_.steps.back());
  prefetch_ahead_of(&open_.steps.back().summary.last);
  if (open_.steps.size() + open_.slices.size() >= page_size_) turn_page();
  slice_limit_ = open_.slices.size() + most_slices_in_step;
}

// The page that is dropped lends its memory to the next.
void timeline::turn_page() {
  if (pages.size() < most_pages) {
    pages.push_back(std::move(open_));
    return take_blank();
  }
  const auto oldest = pages.begin() + most_pages / 2;
  dropped_steps += oldest->steps.size();
  std::swap(*oldest, open_);
  std::rotate(oldest, oldest + 1, pages.end());
  open_.steps.clear();
  open_.slices.clear();
}

void timeline::add(mark moment) {
  if (first_marks.size() < most_marks_at_each_end) return first_marks.push_back(std::move(moment));
  latest_marks.push_back(std::move(moment));
  if (latest_marks.size() <= most_marks_at_each_end) return;
  latest_marks.pop_front();
  ++dropped_marks;
}

void timeline::end() { pages.push_back(std::exchange(open_, {})); }

}  // namespace lockstep::detail::tracing
