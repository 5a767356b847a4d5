#include "workers/fiber_scheduler.hpp"

#include <algorithm>
#include <utility>

#include "trace/clock.hpp"
#include "trace/member_time.hpp"

namespace lockstep::detail {

fiber_scheduler::fiber_scheduler(alarm& bell, stack_pool& stacks, crowding crowd,
                                 fiber_activity& activity)
    : activity_(activity), alarm_(bell), stacks_(stacks), crowd_(crowd) {
  own_stack_.label = fiber_activity::idle;
  tracing::member_time::take();  // an earlier run's
  make_room();
}

fiber_scheduler::~fiber_scheduler() {
  activity_.label.store(fiber_activity::idle, std::memory_order_relaxed);
  for (fiber& each : fibers_) stacks_.give_back(each.take_stack());
}

void fiber_scheduler::label_current(std::size_t label) noexcept {
  running_ = current_->label = label;
  activity_.label.store(label, std::memory_order_relaxed);
}

bool fiber_scheduler::is_unwinding() const noexcept {
  return exceptions_.uncaught > (current_ == &own_stack_ ? uncaught_at_start_ : 0);
}

// For one more fiber and the thread's own stack, so that waiting never allocates.
void fiber_scheduler::make_room() {
  if (fibers_.size() + 2 <= ready_.size()) return;
  std::vector<fiber*> larger(std::max<std::size_t>(2, 2 * ready_.size()));
  waiting_.reserve(larger.size());
  finished_.reserve(larger.size());
  watched_.reserve(larger.size() + 1);
  for (std::uint64_t position = head_; position < tail_; ++position) {
    larger[position & (larger.size() - 1)] = at(position);
  }
  ready_ = std::move(larger);
}

void fiber_scheduler::start(fiber& spare, std::size_t label, std::function<void()> body) {
  spare.label = label;
  spare.prepare(
      [this, body = std::move(body)]() mutable {
        tracing::member_time::start();
        std::exchange(body, nullptr)();
        tracing::member_time::stop();
        finished_.push_back(current_);
        if (finished_.size() == fibers_.size()) this_thread.has_fibers = false;
        block(/*is_last=*/true);
      },
      stack_stagger(fibers_.size()));
  this_thread.has_fibers = true;
  wake(spare);
}

void fiber_scheduler::launch(std::size_t label, stack memory, std::function<void()> body) {
  make_room();
  memory.bring_near();
  finished_.push_back(&fibers_.emplace_back(std::move(memory)));
  start(*finished_.back(), label, std::move(body));
  finished_.pop_back();
}

void fiber_scheduler::launch(std::size_t label, std::size_t stack_size,
                             std::function<void()> body) {
  if (finished_.empty()) {
    return launch(label, std::move(stacks_.take(1, stack_size).front()), std::move(body));
  }
  start(*finished_.back(), label, std::move(body));
  finished_.pop_back();
}

void fiber_scheduler::finish() {
  label_current(fiber_activity::idle);
  is_finishing_ = true;
  suspend([this] { return finished_.size() == fibers_.size(); }, alarm_.asleep(), never, false);
}

bool fiber_scheduler::suspend(function_ref<bool()> ready, sleepers& asleep, deadline until,
                              bool is_interruptible) {
  const tracing::interlude waiting;
  const tracing::member_time::pause paused;
  is_interruptible = is_interruptible && !is_unwinding();
  while (!ready()) {
    if (is_interruptible && alarm_.has_rung()) alarm_.unwind();
    if (until != never && clock::now() >= until) return false;
    waiting_.push_back({current_, ready, &asleep, until, is_interruptible});
    block();
    // Waking in vain is not progress, or a wait that looks up now and then would hide a stall.
    if (until != never && !ready()) ++activity_.naps;
  }
  return true;
}

bool fiber_scheduler::poll() noexcept {
  const bool has_rung = alarm_.has_rung();
  std::optional<deadline> now;
  std::erase_if(waiting_, [&](const waiter& each) {
    if (each.until != never && !now) now = clock::now();
    const bool is_due =
        each.ready() || (has_rung && each.is_interruptible) || (now && *now >= each.until);
    if (is_due) wake(*each.who);
    return is_due;
  });
  return head_ != tail_;
}

void fiber_scheduler::await_ready() noexcept {
  if (poll()) return;
  activity_.label.store(fiber_activity::idle, std::memory_order_relaxed);
  const auto has_news = [this] { return poll() || (chores_ != nullptr && chores_->are_due()); };
  // A thread with nothing else to do has lingered already, before it came to sleep.
  bool should_linger = this_thread.has_fibers || this_thread.has_chores;
  while (head_ == tail_) {
    if (!std::exchange(should_linger, false) || !linger_regardless(has_news, crowd_))
      sleep(has_news);
    while (chores_ != nullptr && !poll() && chores_->are_due()) {
      chores_->do_one();
      should_linger = true;
    }
  }
}

void fiber_scheduler::sleep(function_ref<bool()> has_news) noexcept {
  const deadline long_wait = chores_ != nullptr ? clock::now() + chores::long_wait : never;
  deadline until = long_wait;
  watched_.clear();
  for (const waiter& each : waiting_) {
    until = std::min(until, each.until);
    if (each.asleep != &alarm_.asleep()) watched_.push_back(each.asleep);
  }
  std::ranges::sort(watched_);
  watched_.erase(std::unique(watched_.begin(), watched_.end()), watched_.end());
  watched_.push_back(&alarm_.asleep());
  if (sleepers::block(watched_, has_news, until) || poll()) return;
  if (chores_ != nullptr && clock::now() >= long_wait) chores_->after_long_wait();
}

void fiber_scheduler::yield() noexcept {
  if (!poll()) return;
  const tracing::interlude waiting;
  const tracing::member_time::pause paused;
  wake(*current_);
  block();
}

bool fiber_scheduler::has_company() noexcept {
  return poll() || waiting_.size() > (is_finishing_ ? 1U : 0U) ||
         (chores_ != nullptr && (chores_->are_due() || this_thread.has_chores));
}

// However short it is, one chore gets done.
void fiber_scheduler::nap(clock::duration length) noexcept {
  if (chores_ != nullptr && chores_->are_due()) chores_->do_one();
  const auto has_rung = [this] { return alarm_.has_rung(); };
  waiting_.push_back({current_, has_rung, &alarm_.asleep(), clock::now() + length, false});
  block();
  ++activity_.naps;
}

}  // namespace lockstep::detail
