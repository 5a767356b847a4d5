#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <lockstep/function_ref.hpp>
#include <lockstep/rank.hpp>
#include <lockstep/run_options.hpp>

#include "rank/allotment.hpp"
#include "rank/inquest.hpp"
#include "rank/post_office.hpp"
#include "rank/roll_call.hpp"
#include "rank/station.hpp"
#include "workers/alarm.hpp"
#include "workers/pool.hpp"

namespace lockstep::detail {

/// Throws the `error` for a call on behalf of a rank from anywhere but its own body.
[[noreturn]] void refuse_caller(std::size_t rank);

/// The ranks of one `runtime::run` in this process, and what happens when one fails.
class team {
 public:
  /// Runs `body` as `ranks` ranks, or as one for each worker, and throws the first failure.
  static void run(pool& workers, std::optional<std::size_t> ranks, function_ref<void(rank&)> body,
                  const run_options& options);

  static membership& place_of(rank& self) noexcept { return self.place(); }

  pool& host() noexcept { return workers_; }
  const allotment& dealt() const noexcept { return dealt_; }
  const layout& places() const noexcept { return workers_.places(); }
  crowding crowd() const noexcept { return workers_.crowd(); }
  std::uint32_t runtime_number() const noexcept { return workers_.number_in_traces(); }
  const collective_options& options() const noexcept { return options_; }
  alarm& bell() noexcept { return alarm_; }
  roll_call& ranks() noexcept { return ranks_; }
  post_office& post() noexcept { return post_; }
  std::weak_ptr<const void> lifetime() const noexcept { return lifetime_; }

  std::size_t worker_of(std::size_t rank) const noexcept { return post_.worker_of(rank); }
  station& station_at(std::size_t worker) noexcept { return stations_[worker]; }
  station& station_of(std::size_t rank) noexcept { return stations_[worker_of(rank)]; }
  station* progress_station() noexcept {
    return has_progress_worker_ ? &stations_.back() : nullptr;
  }

  /// `gate` is null for a group that lies in this process.
  std::shared_ptr<cohort> found_group(roster ranks, std::shared_ptr<gateway> gate);

  /// Keeps what other processes see of a group that the ranks here have dropped, for a while. Any
  /// that still wait in it then hear that a rank threw or returned, and not just that it has gone.
  void keep_open(std::shared_ptr<gateway> gate, std::shared_ptr<ledger> calls) noexcept;

  /// Holds a queue that has a courier, which so never has to end itself. A courier counts itself in
  /// `couriers_at_work` as a worker raises its flag in `station::reach_out`.
  void enrol(const std::shared_ptr<async_queue>& queue);
  std::atomic<std::size_t>& couriers_at_work() noexcept { return couriers_at_work_; }

  /// Starts `body`, which must not throw, beside a rank.
  void spawn_fiber(std::size_t parent, std::function<void()> body);
  void spawn_thread(std::size_t parent, std::function<void()> body);

  /// In a catch block.
  void fail_by_exception(std::size_t rank);
  /// For what a gateway threw, which names the culprit already.
  void fail_by_hearsay(const error& heard);
  void fail_by_disagreement(const ledger& calls, std::size_t witness,
                            function_ref<std::string(std::size_t id)> deed_of);
  void look_for_deadlock() noexcept;

  /// Once the run has failed, these return when no worker will touch any rank's buffers again. The
  /// second is for a rank, and also frees the others on its worker. The third then unwinds the
  /// rank, unless it is unwinding already.
  void await_idle_hands() const noexcept;
  void withdraw(std::size_t rank) noexcept;
  void abandon(std::size_t rank);

 private:
  struct dropped_group {
    std::shared_ptr<gateway> gate;
    std::shared_ptr<ledger> calls;
  };

  struct outsider {
    std::atomic<bool> has_ended = false;
    std::jthread thread;
  };

  team(pool& workers, const allotment& dealt, const run_options& options);
  ~team();
  void play_out(function_ref<void(rank&)> body, const run_options& options);
  void work(std::size_t worker, function_ref<void(rank&)> body) noexcept;
  void serve() noexcept;
  void play(std::size_t id, function_ref<void(rank&)> body) noexcept;
  std::function<void()> counted(std::size_t parent, std::function<void()> body);

  void fail(std::exception_ptr cause, std::string summary) noexcept;
  void cancel() noexcept;
  void fail_by_mismatch(const std::string& summary);

  pool& workers_;
  const allotment& dealt_;
  collective_options options_;
  bool has_progress_worker_;
  std::size_t crews_;
  std::size_t stack_size_;
  std::vector<stack> stacks_;  // by rank, if they are fibers
  std::shared_ptr<const void> lifetime_ = std::make_shared<char>();
  alarm alarm_;
  std::mutex failure_mutex_;
  // A mismatch may only be a symptom: a rank threw, and one of its destructors made the odd call.
  first_failure root_cause_;
  std::atomic<bool> is_mismatch_ = false;
  roll_call ranks_;
  post_office post_;
  std::deque<station> stations_;
  std::mutex kept_mutex_;
  std::array<dropped_group, 8> kept_open_;  // the latest, in a ring
  std::size_t next_kept_ = 0;
  std::shared_ptr<cohort> world_;

  alignas(line_pair) std::atomic<std::size_t> crews_done_ = 0;
  std::atomic<deadline> next_look_ = deadline();
  std::atomic<std::size_t> couriers_at_work_ = 0;
  std::mutex groups_mutex_;
  std::vector<std::weak_ptr<cohort>> groups_;
  std::mutex queues_mutex_;
  std::vector<std::shared_ptr<async_queue>> queues_;
  std::optional<inquest> inquest_;
  std::mutex outsiders_mutex_;
  std::list<outsider> outsiders_;
};

}  // namespace lockstep::detail
