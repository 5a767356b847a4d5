#include "rank/station.hpp"

#include <algorithm>
#include <utility>

#include "rank/add_and_prune.hpp"
#include "rank/async_queue.hpp"
#include "rank/team.hpp"

namespace lockstep::detail {

// The worker allocates this list itself, so that it shares no line with another's.
void station::enlist(const std::shared_ptr<crew>& local) {
  if (local->fibers != nullptr) return;
  local->parked.resize(local->ranks.size());
  add_and_prune(crews_, local, [](const auto& each) { return each.expired(); });
  local->fibers = fibers_;
}

// A complete crew is left to its delegate, which may still be using its ranks' buffers.
void station::release_crews() noexcept {
  if (std::exchange(has_released_, true)) return;
  for (const auto& each : crews_) {
    const std::shared_ptr<crew> local = each.lock();
    if (local && local->arrived < local->ranks.size()) local->release();
  }
}

void station::follow(const std::shared_ptr<async_queue>& queue, std::uint64_t ticket) {
  stay_alert();
  this_thread.has_chores = true;
  if (!followed_.empty() && followed_.back().queue == queue) {
    followed_.back().ticket = std::max(followed_.back().ticket, ticket);
  } else {
    add_and_prune(followed_, followed{queue, ticket},
                  [](const followed& each) { return each.queue->is_dealt(each.ticket); });
  }
}

void station::ask_to_follow(std::shared_ptr<async_queue> queue, std::uint64_t ticket) {
  const std::lock_guard lock(requests_mutex_);
  add_and_prune(requests_, followed{std::move(queue), ticket},
                [](const followed& each) { return each.queue->is_dealt(each.ticket); });
  has_requests_ = true;
}

void station::take_requests() {
  const std::lock_guard lock(requests_mutex_);
  for (const followed& each : requests_) follow(each.queue, each.ticket);
  requests_.clear();
  has_requests_ = false;
}

bool station::reach_out(function_ref<void()> work) {
  struct flag {
    ~flag() { raised.store(false, std::memory_order_release); }  // for `is_reaching_out`
    std::atomic<bool>& raised;
  };
  // A user's operation must not wait, or switch fibers, in here.
  const scoped_value as_task(this_thread.in_task, true);
  is_reaching_out_ = true;
  const flag lowered_at_end{is_reaching_out_};
  if (players_.bell().has_rung()) return false;
  work();
  return true;
}

bool station::are_due() noexcept {
  if (players_.bell().has_rung()) return !has_released_;
  if (has_requests_) take_requests();
  std::erase_if(followed_, [](const followed& each) { return each.queue->is_dealt(each.ticket); });
  this_thread.has_chores = !followed_.empty();
  return std::ranges::any_of(followed_,
                             [](const followed& each) { return each.queue->has_work(); });
}

void station::do_one() noexcept {
  if (players_.bell().has_rung()) return release_crews();
  for (const followed& each : followed_) {
    if (each.queue->advance(*this)) return;
  }
}

void station::finish_chores() noexcept {
  while (are_due()) do_one();
}

void station::after_long_wait() noexcept { players_.look_for_deadlock(); }

}  // namespace lockstep::detail
