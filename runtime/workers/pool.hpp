// The pinned threads of one runtime. The thread that calls the runtime leads as worker 0, and the
// others help. All of them sit in one oneTBB arena whose slots are reserved for them, so oneTBB
// starts no thread for it.
//
// A helper with nothing to do spins briefly, so that the leader can hand it work for the price of
// a cache miss. After that it parks in oneTBB, where it runs tasks or sleeps.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <oneapi/tbb/task_arena.h>

#include <lockstep/detail/wait.hpp>
#include <lockstep/function_ref.hpp>
#include <lockstep/runtime_options.hpp>

#include "trace/recorder.hpp"
#include "workers/call_queue.hpp"
#include "workers/fork_guard.hpp"
#include "workers/parking.hpp"
#include "workers/pinning.hpp"
#include "workers/scoped_value.hpp"
#include "workers/stack_pool.hpp"
#include "workers/watchdog.hpp"

namespace lockstep::detail {

class pool {
 public:
  /// How a call came in, which decides how it can get work done.
  enum class access : std::uint8_t {
    outermost,  ///< It leads the pool.
    nested,     ///< From work that this pool is running.
    /// From another runtime's work while this one is busy. Queueing could deadlock, so it has only
    /// its own thread.
    shut_out,
  };

  enum class length : std::uint8_t { maybe_short, long_lasting };

  /// Work that helpers may join at any time, even when it is over. It lives as long as they do.
  class errand {
   public:
    virtual bool has_work_for(std::size_t worker) const noexcept = 0;
    virtual void join(std::size_t worker) noexcept = 0;

   protected:
    ~errand() = default;
  };

  /// While one lives, idle helpers go to oneTBB at once instead of spinning first.
  class call_for_tasks {
   public:
    explicit call_for_tasks(pool& workers) noexcept : count_(workers.calls_for_tasks_) { ++count_; }
    ~call_for_tasks() { --count_; }
    call_for_tasks(const call_for_tasks&) = delete;
    call_for_tasks& operator=(const call_for_tasks&) = delete;

   private:
    std::atomic<std::uint32_t>& count_;
  };

  explicit pool(const runtime_options& options);
  ~pool() { stop(); }
  pool(const pool&) = delete;
  pool& operator=(const pool&) = delete;

  /// Ends the helpers. No call may be under way.
  void stop() noexcept;

  std::size_t size() const noexcept { return desks_.size(); }
  const layout& places() const noexcept { return pins_.places(); }
  std::optional<std::string> unpinned_reason() const { return pins_.unpinned_reason(); }
  crowding crowd() const noexcept { return crowd_; }
  std::uint32_t number_in_traces() const noexcept { return number_.get(); }

  /// False in a forked child, where the threads do not exist, and when `exit` is called mid-call.
  bool can_stop() noexcept { return !fork_.is_in_child() && calls_.try_lock(); }

  watchdog& dog() noexcept { return dog_; }
  stack_pool& stacks() noexcept { return stacks_; }

  /// Runs `body` on a thread that a worker has started. The thread is freed from that CPU, and
  /// never queues for a runtime, because the run that it belongs to is waiting for it.
  void as_outsider(function_ref<void()> body);

  /// The same for a thread that must wake promptly while the workers are busy.
  void beside_workers(function_ref<void()> body);

  /// Runs `body` on the calling thread, after any calls ahead of it.
  void call(length expected, function_ref<void(access)> body);

  /// The calling thread's index, if it is working for this pool.
  std::optional<std::size_t> this_worker() const noexcept;

  /// Whether the calling thread is in a call within a call.
  bool is_nested() const noexcept;

  /// Notes that the calling thread got some work done, and adds up all such notes.
  void beat() noexcept;
  std::uint64_t beats() const noexcept;

  /// Changes whenever the leader gives an order.
  std::uint64_t news() const noexcept { return news_; }

  /// For the leader: marks the helpers as taken until the end of a scope, so that a nested call
  /// hands them nothing more.
  scoped_value<bool> take_helpers() noexcept { return {helpers_are_taken_, true}; }
  bool helpers_are_taken() const noexcept { return helpers_are_taken_; }

  /// From now on, idle helpers watch `work` for something to do.
  void attend_to(errand& work) noexcept { errand_ = &work; }

  /// For the leader, once the errand has work: recalls parked helpers, and does not wait for them.
  void offer() noexcept;

  /// For the leader: runs `body`, which must not throw, on every worker at the same time.
  void on_every_worker(function_ref<void(std::size_t)> body);

  /// For the leader: waits for the helpers, running oneTBB's tasks if it takes long. Whoever makes
  /// `ready` true does so with a seq_cst write, and then calls `wake_leader`.
  void await(function_ref<bool()> ready) { idle_until(0, ready); }
  void wake_leader() noexcept { wake(0); }

  /// The same for any worker, within `on_every_worker`. Any thread may wake it.
  void await(std::size_t worker, function_ref<bool()> ready) { idle_until(worker, ready); }
  void wake(std::size_t worker) noexcept { parking_.recall(worker); }

 private:
  enum class order : std::uint8_t { do_duty, go_home };

  struct alignas(line_pair) desk {
    std::atomic<std::uint64_t> beats = 0;
    std::atomic<std::uint64_t> last_order = 0;  // the news that it has carried out
  };

  void start_helpers();
  bool has_order_for(std::size_t worker) const noexcept;
  bool is_wanted(std::size_t worker) const noexcept;
  void recall_wanted(std::size_t caller) noexcept;
  void help(std::size_t worker);
  void announce(order what) noexcept;
  bool idle_until(std::size_t worker, function_ref<bool()> ready);

  fork_guard fork_;
  tracing::runtime_number number_;
  pinning pins_;
  alignas(line_pair) crowding crowd_;
  std::vector<desk> desks_;
  tbb::task_arena arena_;
  parking parking_;

  // Written by the leader at every call.
  alignas(line_pair) watchdog dog_;
  call_queue calls_;
  stack_pool stacks_;
  std::uint64_t serial_ = 0;
  bool helpers_are_taken_ = false;
  std::vector<std::thread> helpers_;

  // The one line that spinning helpers read. The news is a serial number above an `order`.
  alignas(line_pair) std::atomic<std::uint64_t> news_ = 0;
  std::atomic<errand*> errand_ = nullptr;
  std::atomic<std::uint32_t> calls_for_tasks_ = 0;
  function_ref<void(std::size_t)> duty_;
};

}  // namespace lockstep::detail
