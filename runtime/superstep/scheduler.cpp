#include "superstep/scheduler.hpp"

#include <algorithm>
#include <utility>

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "superstep/flow_stage.hpp"
#include "topology/prefetch.hpp"

namespace lockstep::detail {
namespace {

using part = loop_shares::part;

// A stolen lot drags its data to another core and back again, so in a loop that is nearly over it
// is quicker to let the owner finish. This is about what one such theft costs.
constexpr auto patience = std::chrono::microseconds(3);

}  // namespace

std::shared_ptr<scheduler> scheduler::make(const runtime_options& options) {
  return {new scheduler(options), [](scheduler* made) {
            if (made->workers_.can_stop()) delete made;
          }};
}

scheduler::scheduler(const runtime_options& options)
    : workers_(options),
      tree_(workers_.places(), workers_.size()),
      offered_(workers_, tree_, /*wakes_leader=*/true) {
  workers_.attend_to(*this);
}

// A late helper may still be looking at `offered_`.
scheduler::~scheduler() { workers_.stop(); }

void scheduler::run(loop& work, const chunk_plan& plan, loop_body& body, first_failure& failure,
                    const tracing::tag& traced) {
  const auto self = workers_.this_worker();
  // oneTBB cannot steal on a fiber's stack, and the other workers have fibers of their own.
  if (!self || plan.size() < 2 || this_thread.has_fibers) {
    tracing::stint timed;
    if (self) timed.begin(traced);
    body.run_alone(plan, failure);
    timed.end(tracing::worker_party(self.value_or(0)));
  } else if (*self == 0 && !workers_.helpers_are_taken()) {
    offered_.deal(work, plan, body, failure, traced);
    run_with_helpers(work);
  } else {
    loop_shares shares(workers_, tree_, /*wakes_leader=*/false);
    work.even_runs = 0;
    shares.deal(work, plan, body, failure, traced);
    run_with_tasks(work, shares, *self);
  }
}

void scheduler::run_once(pool::access access, const chunk_plan& plan, loop_body& body,
                         first_failure& failure) {
  loop work;
  if (access != pool::access::outermost)
    return run(work, plan, body, failure, tracing::current_tag);
  const std::uint32_t source = traced_loops_.id([this] {
    tracing::description about = describe(tracing::series_kind::loops, "loops");
    about.stages = {"for_each", "reduce"};
    return about;
  });
  const std::uint64_t number = loops_++;
  const tracing::timed_stage timed(source, number);
  run(work, plan, body, failure, timed.work());
  if (failure.has_happened()) return tracing::mark_failure(source, failure, number);
  timed.end(body.cell_size() > 0 ? 1 : 0, number);
}

tracing::description scheduler::describe(tracing::series_kind kind, std::string name) const {
  tracing::description about{kind, std::move(name), workers_.number_in_traces()};
  for (const std::size_t worker : range(0, workers_.size())) {
    about.parties.push_back(tracing::worker_party(worker));
  }
  return about;
}

void scheduler::run_with_helpers(loop& work) {
  const auto taken = workers_.take_helpers();
  workers_.offer();
  const bool kept_own = offered_.take_own(0, part::dealer) == work.shared.lots.first_of(1);

  if (const void* const result = work.shared.body->result_address()) prefetch_to_write(result);
  const auto is_done = [this] { return offered_.is_done(); };
  const bool ended_soon =
      is_done() || (workers_.crowd() == crowding::none && spin_for(is_done, patience));
  if (!ended_soon) {
    offered_.steal(0, part::dealer);
    if (workers_.is_nested()) {
      tbb::this_task_arena::isolate([&] { workers_.await(is_done); });  // as in `run_with_tasks`
    } else {
      workers_.await(is_done);
    }
  }
  offered_.conclude(work);
  constexpr unsigned enough = 64;
  // A lone worker always ends evenly, and small lots are how the watchdog sees it progress.
  work.even_runs =
      kept_own && ended_soon && workers_.size() > 1 ? std::min(work.even_runs + 1, enough) : 0;
}

bool scheduler::has_work_for(std::size_t worker) const noexcept {
  return offered_.has_lots(worker);
}

void scheduler::join(std::size_t worker) noexcept {
  const std::uint64_t news = workers_.news();
  offered_.take_own(worker, part::guest);
  const auto has_moved_on = [&] { return offered_.has_lots(worker) || workers_.news() != news; };
  if (workers_.crowd() != crowding::none || !spin_for(has_moved_on, patience)) {
    offered_.steal(worker, part::guest);
  }
}

void scheduler::run_with_tasks(const loop& work, loop_shares& shares, std::size_t self) {
  const pool::call_for_tasks calling(workers_);
  const std::size_t wanted = std::min(work.shared.lots.size(), workers_.size());

  // Recruits are numbered as in a binary heap, and each spawns its two children before it works.
  tbb::task_group_context own_context(tbb::task_group_context::isolated);
  tbb::task_group recruits(own_context);
  const auto recruit = [&](const auto& again, std::size_t number) -> void {
    for (const std::size_t child : {2 * number + 1, 2 * number + 2}) {
      if (child < wanted && shares.has_lots_left()) {
        work.shared.failure->guard([&] { recruits.run([&again, child] { again(again, child); }); });
      }
    }
    const std::size_t worker = workers_.this_worker().value_or(self);
    shares.take_own(worker, part::guest);
    shares.steal(worker, part::guest);
  };
  // Isolated, so that while it waits this thread does not start on work that may need a lock or a
  // buffer that its caller holds.
  tbb::this_task_arena::isolate([&] {
    recruit(recruit, 0);
    recruits.wait();
  });
  // The wait orders the recruits' work before this. Reading the count says so to ThreadSanitizer.
  if (shares.is_done()) shares.conclude(work);
}

void scheduler::retire(std::unique_ptr<flow_stage> stage) {
  const std::lock_guard lock(retired_mutex_);
  retired_.push_back(std::move(stage));
}

void scheduler::destroy_retired() {
  const std::lock_guard lock(retired_mutex_);
  retired_.clear();
}

}  // namespace lockstep::detail
