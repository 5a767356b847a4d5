#include "report/timeline.hpp"

#include <algorithm>
#include <utility>

#include "terminal.hpp"

namespace lockstep::cli {

void timeline::add(slice next, const std::string& name) {
  auto known = index_of_name_.find(name);
  if (known == index_of_name_.end() && names_.size() < most_names) {
    known = index_of_name_.emplace(name, names_.size()).first;
    names_.push_back(printable(name));
  }
  next.name = known == index_of_name_.end() ? 0 : known->second;
  if (slices_.size() == 2 * most_slices_) drop_the_middle();
  slices_.push_back(next);
  ++added_;
}

void timeline::add(timeline_mark next) {
  // Changes of membership must not crowd out a failure.
  if (marks_.size() < (next.name == "failure" ? most_marks : most_marks - 100)) {
    marks_.push_back(std::move(next));
  }
}

void timeline::finish() {
  if (slices_.size() > most_slices_) drop_the_middle();
  std::ranges::sort(slices_, {}, &slice::start);
  std::ranges::sort(marks_, {}, &timeline_mark::time);
}

void timeline::drop_the_middle() {
  const auto first = slices_.begin() + static_cast<std::ptrdiff_t>(most_slices_ / 2);
  const auto last = first + static_cast<std::ptrdiff_t>(slices_.size() - most_slices_);
  std::ranges::nth_element(slices_, first, {}, &slice::start);
  std::ranges::nth_element(first, last, slices_.end(), {}, &slice::start);
  slices_.erase(first, last);
}

}  // namespace lockstep::cli
