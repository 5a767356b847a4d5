#include "crew.hpp"

#include <utility>

namespace lockstep::graph::traversing {

void crew::run(runtime& rt, function_ref<void()> lead) {
  const auto progress = [this] {
    std::uint64_t total = steps_;
    for (const queue& each : queues_) total += each.next;
    return total;
  };
  // If `lead` throws, the run fails, and that unwinds the helpers from their barrier.
  const auto body = [&](rank& self) {
    if (self.id() != 0) return serve(self);
    leader_ = &self;
    lead();
    job_ = {};
    self.barrier();
  };
  rt.run(size(), body, {.probe = {.progress = progress}});
}

void crew::serve(rank& self) {
  for (self.barrier(); job_; self.barrier()) take_part(self);
}

void crew::take_part(rank& self) {
  try {
    job_(self.id());
  } catch (...) {
    if (!has_failed_.exchange(true)) failure_ = std::current_exception();
  }
  self.barrier();
}

void crew::share(function_ref<void(std::size_t)> job) {
  heed_stop();
  job_ = job;
  leader_->barrier();
  take_part(*leader_);
  if (!has_failed_) return;
  has_failed_ = false;
  std::rethrow_exception(std::exchange(failure_, nullptr));
}

void crew::share_queues(std::size_t owners,
                        function_ref<void(std::size_t, std::size_t, std::size_t)> job) {
  // Relaxed: the barrier that starts the job publishes it.
  for (queue& each : queues_) each.next.store(0, std::memory_order_relaxed);
  share([&](std::size_t worker) {
    for (std::size_t turn = 0; turn < owners; ++turn) {
      const std::size_t owner = (worker + turn) % owners;
      queue& items = queues_[owner];
      // Looking first keeps everybody from writing to each queue that is already empty.
      while (items.next < items.stop && !has_failed_) {
        const std::size_t item = items.next++;
        if (item < items.stop) job(worker, owner, item);
      }
    }
  });
}

}  // namespace lockstep::graph::traversing
