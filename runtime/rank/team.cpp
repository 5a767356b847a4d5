#include "rank/team.hpp"

#include <algorithm>
#include <optional>
#include <system_error>
#include <utility>

#include <lockstep/error.hpp>

#include "collective/algorithms.hpp"
#include "rank/add_and_prune.hpp"
#include "rank/async_queue.hpp"
#include "rank/cohort.hpp"
#include "trace/crossing.hpp"
#include "transport/process_access.hpp"

namespace lockstep::detail {
namespace {

// Returning is a collective call too, which is how leaving early is noticed.
constexpr collective_call return_call{.verb = "returned"};

/// A run as the watchdog sees it: its ranks, and whatever its probe adds.
class probed_run final : public watchdog::subject {
 public:
  probed_run(const roll_call& ranks, const stall_probe& probe) : ranks_(ranks), probe_(probe) {}

  std::uint64_t progress() const noexcept override {
    return ranks_.progress() + (probe_.progress ? probe_.progress() : 0);
  }

  std::optional<stall> diagnose() const override {
    std::optional<stall> found = ranks_.diagnose();
    if (found && probe_.explain) probe_.explain(*found);
    return found;
  }

 private:
  const roll_call& ranks_;
  const stall_probe& probe_;
};

}  // namespace

// The stacks come first, so that an absurd number of ranks is refused before anything is allocated.
team::team(pool& workers, const allotment& dealt, const run_options& options)
    : workers_(workers),
      dealt_(dealt),
      options_(resolve(options.collectives)),
      has_progress_worker_(options_.progress_worker && workers.size() > 1),
      crews_(std::min(dealt.own.size(), workers.size() - (has_progress_worker_ ? 1 : 0))),
      stack_size_(options.stack_size),
      stacks_(dealt.own.size() > crews_ ? workers.stacks().take(dealt.own.size(), stack_size_)
                                        : std::vector<stack>()),
      ranks_(workers, dealt.total, dealt.own, crews_),
      post_(ranks_, crews_, dealt.gate.get()) {
  while (stations_.size() < crews_ + (has_progress_worker_ ? 1 : 0)) stations_.emplace_back(*this);
  world_ = std::make_shared<cohort>(*this, ranks_.world(), dealt.gate);
  groups_.push_back(world_);
  if (dealt.gate) inquest_.emplace(*this, dealt.spare_gate);
}

// A group that is still held refers to this team, so its calls must be refused from now on.
team::~team() {
  inquest_.reset();
  for (const auto& each : queues_) each->dismiss_courier();
  for (const auto& each : groups_) {
    if (const std::shared_ptr<cohort> group = each.lock()) group->close();
  }
}

std::shared_ptr<cohort> team::found_group(roster ranks, std::shared_ptr<gateway> gate) {
  auto group = std::make_shared<cohort>(
      *this, ranks_.open_ledger(std::move(ranks), ledger::series::blocking), std::move(gate));
  const std::lock_guard lock(groups_mutex_);
  add_and_prune(groups_, group, [](const auto& each) { return each.expired(); });
  return group;
}

void team::keep_open(std::shared_ptr<gateway> gate, std::shared_ptr<ledger> calls) noexcept {
  const std::lock_guard lock(kept_mutex_);
  kept_open_[next_kept_++ % kept_open_.size()] = {std::move(gate), std::move(calls)};
}

void team::enrol(const std::shared_ptr<async_queue>& queue) {
  const std::lock_guard lock(queues_mutex_);
  std::erase_if(queues_, [](const auto& each) { return each.use_count() == 1; });
  queues_.push_back(queue);
}

void team::run(pool& workers, std::optional<std::size_t> ranks, function_ref<void(rank&)> body,
               const run_options& options) {
  workers.call(pool::length::long_lasting, [&](pool::access access) {
    if (access != pool::access::outermost) {
      throw error(
          "ranks need all of a runtime's workers, so they cannot start inside a task or rank while "
          "that runtime is busy; start them from outside, or use for_each");
    }
    const std::size_t spare = options.collectives.progress_worker && workers.size() > 1 ? 1 : 0;
    const allotment dealt = allot_ranks(ranks, workers.size() - spare, options.across);
    const process_access::loan borrowed(options.across);
    try {
      stack_pool::check_size(options.stack_size);
      if (dealt.shares_trace_path) tracing::set_path_apart(dealt.gate->id());
      team(workers, dealt, options).play_out(body, options);
    } catch (const std::exception& cause) {
      // A run that has started has told the others already.
      if (dealt.gate) dealt.gate->wire().fail(dealt.name() + " could not start: " + cause.what());
      throw;
    }
  });
}

void team::play_out(function_ref<void(rank&)> body, const run_options& options) {
  const std::stop_callback on_stop(options.stop, [this] { cancel(); });
  const probed_run watched(ranks_, options.probe);
  const watchdog::watch watch(workers_.dog(), watched);
  workers_.on_every_worker([&](std::size_t worker) {
    if (worker < crews_) return work(worker, body);
    if (has_progress_worker_ && worker + 1 == workers_.size()) serve();
  });
  outsiders_.clear();
  root_cause_.rethrow();
  alarm_.failure().rethrow();
}

// NOLINTNEXTLINE(bugprone-exception-escape): the wait in `finish` is not one that unwinds
void team::work(std::size_t worker, function_ref<void(rank&)> body) noexcept {
  const range own = ranks_.ranks_on(worker);
  const scoped_value ranks_in_run(tracing::ranks_in_run, ranks_.total());
  std::optional<fiber_scheduler> fibers;
  try {
    fiber_scheduler& scheduler =
        fibers.emplace(alarm_, workers_.stacks(), workers_.crowd(), ranks_.activity(worker));
    stations_[worker].open(scheduler);
    if (stacks_.empty()) {
      scheduler.label_current(own.start());
      play(own.start(), body);
    } else {
      for (const std::size_t id : own) {
        scheduler.launch(id, std::move(stacks_[id - dealt_.own.start()]),
                         [this, id, body] { play(id, body); });
      }
    }
  } catch (...) {
    fail_by_exception(own.start());
  }
  if (fibers) {
    fibers->finish();
    stations_[worker].finish_chores();
  }
  if (has_progress_worker_ && ++crews_done_ == crews_) alarm_.asleep().wake_all();
}

// The progress worker only waits, and does its chores meanwhile as any worker would.
void team::serve() noexcept {
  try {
    fiber_scheduler waits(alarm_, workers_.stacks(), workers_.crowd(), ranks_.other_activity());
    stations_.back().open(waits);
    stations_.back().stay_alert();
    alarm_.asleep().sleep_regardless([this] { return crews_done_ == crews_; }, never);
  } catch (...) {
    fail_by_exception(dealt_.own.start());
  }
}

void team::play(std::size_t id, function_ref<void(rank&)> body) noexcept {
  roll_call::fate& fate = ranks_.fate_of(id);
  try {
    rank self(membership(world_, id - dealt_.own.start()));
    if (!alarm_.has_rung()) body(self);
    fate.has_returned = true;
    self.place().meet(return_call, call_site());
  } catch (const run_failed&) {
    fail_by_exception(id);  // in case it came from some other run
  } catch (...) {
    fail_by_exception(id);
    if (fate.was_unwinding && is_mismatch_) root_cause_.keep(std::current_exception());
  }
  if (alarm_.has_rung()) withdraw(id);
  post_.sign_off(id);
  fate.has_ended = true;
}

// So that a stall report can name a member that has not ended.
std::function<void()> team::counted(std::size_t parent, std::function<void()> body) {
  std::atomic<std::uint32_t>& live = ranks_.fate_of(parent).live_members;
  return [&live, body = std::move(body)]() mutable {
    ++live;
    std::exchange(body, nullptr)();
    --live;
  };
}

void team::spawn_fiber(std::size_t parent, std::function<void()> body) {
  station_of(parent).fibers().launch(ranks_.label_of_member(parent), stack_size_,
                                     counted(parent, std::move(body)));
}

void team::spawn_thread(std::size_t parent, std::function<void()> body) {
  body = counted(parent, std::move(body));
  std::list<outsider> added(1);
  try {
    added.front().thread =
        std::jthread([this, body = std::move(body), &self = added.front()]() mutable {
          workers_.as_outsider([&] {
            // It has no fibers, but the scheduler is what ends its waits when the run fails.
            const fiber_scheduler waits(alarm_, workers_.stacks(), workers_.crowd(),
                                        ranks_.other_activity());
            std::exchange(body, nullptr)();
          });
          self.has_ended = true;
        });
  } catch (const std::system_error& refusal) {
    throw error("cannot start a thread for a member (" + refusal.code().message() +
                "); spawn it on a fiber, or raise the limit on threads");
  }
  const std::lock_guard lock(outsiders_mutex_);
  outsiders_.remove_if([](const outsider& each) { return each.has_ended.load(); });
  outsiders_.splice(outsiders_.end(), added);
}

}  // namespace lockstep::detail
