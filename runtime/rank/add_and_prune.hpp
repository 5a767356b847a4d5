#pragma once

#include <utility>
#include <vector>

namespace lockstep::detail {

/// Appends to a list whose entries go stale, and drops those in constant amortised time.
template <class T, class Added, class IsStale>
void add_and_prune(std::vector<T>& list, Added&& added, const IsStale& is_stale) {
  if (list.size() == list.capacity()) {
    std::erase_if(list, is_stale);
    list.reserve(2 * list.size());
  }
  list.push_back(std::forward<Added>(added));
}

}  // namespace lockstep::detail
