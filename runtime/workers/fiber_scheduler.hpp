// One thread's fibers, for the length of a run. Nothing here is shared with other threads.
//
// A fiber that must wait switches straight to the next ready one. One that waits for a condition is
// listed with it, and the list is polled whenever no fiber is ready. If none becomes so, the thread
// waits in the usual way, for any of them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include <lockstep/detail/wait.hpp>

#include "workers/alarm.hpp"
#include "workers/fiber.hpp"
#include "workers/scoped_value.hpp"
#include "workers/stack_pool.hpp"

namespace lockstep::detail {

/// What a thread is running, for the watchdog. Relaxed, as it is only believed when it stands
/// still.
struct fiber_activity {
  static constexpr std::size_t idle = SIZE_MAX;
  std::atomic<std::size_t> label = idle;
  std::atomic<std::uint64_t> switches = 0;
  std::atomic<std::uint64_t> naps = 0;  ///< Switches that were no progress.
};

/// What a thread does while none of its fibers can run. It runs on the stack of the last to block.
class chores {
 public:
  static constexpr clock::duration long_wait = std::chrono::milliseconds(100);

  /// Whoever makes this true wakes the alarm's sleepers.
  virtual bool are_due() noexcept = 0;
  virtual void do_one() noexcept = 0;
  /// Called each time that the thread has slept for `long_wait`.
  virtual void after_long_wait() noexcept = 0;

 protected:
  ~chores() = default;
};

class fiber_scheduler final : private wait_hook {
 public:
  /// Takes over the calling thread's sleeping for its lifetime.
  fiber_scheduler(alarm& bell, stack_pool& stacks, crowding crowd, fiber_activity& activity);
  ~fiber_scheduler();
  fiber_scheduler(const fiber_scheduler&) = delete;
  fiber_scheduler& operator=(const fiber_scheduler&) = delete;

  /// Names what runs on the current stack.
  void label_current(std::size_t label) noexcept;

  /// Queues a fiber for `body`, which must not throw.
  void launch(std::size_t label, stack memory, std::function<void()> body);

  /// The same, on the stack of a fiber that has finished, or else on a new one.
  void launch(std::size_t label, std::size_t stack_size, std::function<void()> body);

  /// On the thread's own stack: returns when every fiber has finished.
  void finish();

  void take_on(chores& work) noexcept { chores_ = &work; }

  fiber& current() const noexcept { return *current_; }
  bool is_unwinding() const noexcept;

  /// Suspends the current fiber until it is passed to `wake`.
  [[gnu::always_inline]] void block(bool is_last = false) noexcept {
    if (head_ == tail_) await_ready();
    fiber& next = *at(head_++);
    prefetch_ahead();
    running_ = next.label;
    activity_.label.store(next.label, std::memory_order_relaxed);
    activity_.switches.store(head_, std::memory_order_relaxed);
    if (&next != current_) std::exchange(current_, &next)->switch_to(next, exceptions_, is_last);
  }
  void wake(fiber& blocked) noexcept { at(tail_++) = &blocked; }

  /// Queues the waiting fibers whose time has come, and says whether any fiber is ready.
  bool poll() noexcept;

  void yield() noexcept;

  /// For a wait that this scheduler cannot watch: whether blocking the thread in it could hold up
  /// another fiber or a chore, and a way to let those run for a time. A nap ends if the run fails.
  bool has_company() noexcept;
  void nap(clock::duration length) noexcept;

 private:
  struct waiter {
    fiber* who;
    function_ref<bool()> ready;
    sleepers* asleep;
    deadline until;
    bool is_interruptible;
  };

  bool suspend(function_ref<bool()> ready, sleepers& asleep, deadline until,
               bool is_interruptible) override;
  void await_ready() noexcept;
  void sleep(function_ref<bool()> has_news) noexcept;
  void make_room();
  void start(fiber& spare, std::size_t label, std::function<void()> body);

  fiber*& at(std::uint64_t position) noexcept { return ready_[position & (ready_.size() - 1)]; }

  // With thousands of fibers, each stack misses the cache and the TLB. The order is known, so the
  // misses can overlap. Unless this is inlined, GCC drops it as a function without effect.
  [[gnu::always_inline]] void prefetch_ahead() noexcept {
    constexpr std::uint64_t lead = 4;
    if (tail_ - head_ <= 2 * lead) return;
    __builtin_prefetch(at(head_ + 2 * lead));
    at(head_ + lead)->prefetch();
  }

  fiber own_stack_;
  fiber* current_ = &own_stack_;
  std::vector<fiber*> ready_;  // a ring with room for every fiber
  std::uint64_t head_ = 0;
  std::uint64_t tail_ = 0;
  exception_state& exceptions_ = exception_state::of_this_thread();
  fiber_activity& activity_;
  std::size_t& running_ = this_thread.label;
  chores* chores_ = nullptr;
  bool is_finishing_ = false;

  alarm& alarm_;
  stack_pool& stacks_;
  crowding crowd_;
  unsigned uncaught_at_start_ = exceptions_.uncaught;  // the caller of `run` may be unwinding
  std::deque<fiber> fibers_;
  std::vector<fiber*> finished_;
  std::vector<waiter> waiting_;
  std::vector<sleepers*> watched_;
  scoped_value<wait_hook*> hook_{this_thread.hook, this};
  scoped_value<bool> has_fibers_{this_thread.has_fibers, false};
  scoped_value<bool> has_chores_{this_thread.has_chores, false};
  scoped_value<std::size_t> label_{this_thread.label, fiber_activity::idle};
  scoped_value<bool> in_task_{this_thread.in_task, false};
};

}  // namespace lockstep::detail
