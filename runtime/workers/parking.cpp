#include "workers/parking.hpp"

#include <thread>

namespace lockstep::detail {

void parking::park(std::size_t worker, function_ref<bool()> ready) {
  bay& own = bays_[worker];
  tbb::task_group_context never_cancelled(tbb::task_group_context::isolated);
  tbb::task_group group(never_cancelled);
  own.anchor = group.defer([] {});
  ++parked_;
  own.state = status::parked;
  if (ready()) recall(worker);
  group.wait();
  // The wait ends partway through the task's destructor, which still uses the group.
  while (!spin_for([&] { return own.state == status::empty; }, std::chrono::microseconds(2))) {
    std::this_thread::yield();
  }
}

void parking::recall(std::size_t worker) noexcept {
  bay& theirs = bays_[worker];
  status seen = theirs.state;
  if (seen != status::parked) return;
  if (!theirs.state.compare_exchange_strong(seen, status::being_recalled)) return;
  --parked_;
  theirs.anchor = tbb::task_handle();
  theirs.state = status::empty;
}

void parking::recall_helpers(std::size_t worker,
                             function_ref<bool(std::size_t)> is_wanted) noexcept {
  for (std::size_t step = 1; step < bays_.size() && parked_ != 0; ++step) {
    const std::size_t other = (worker + step) % bays_.size();
    if (other != 0 && bays_[other].state == status::parked && is_wanted(other)) recall(other);
  }
}

}  // namespace lockstep::detail
