#include "superstep/scheduler.hpp"

#include <algorithm>
#include <utility>

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "superstep/flow_stage.hpp"
#include "workers/scoped_value.hpp"

namespace lockstep::detail {
namespace {

// A stolen lot drags its data to another core and back again, so in a loop that is nearly over it
// is quicker to let the owner finish. This is about what one such theft costs.
constexpr auto patience = std::chrono::nanoseconds(1500);

}  // namespace

std::shared_ptr<scheduler> scheduler::make(const runtime_options& options) {
  return {new scheduler(options), [](scheduler* made) {
            if (!made->workers_.is_in_forked_child()) delete made;
          }};
}

scheduler::scheduler(const runtime_options& options)
    : workers_(options),
      tree_(workers_.places(), workers_.size()),
      offered_(workers_, tree_, /*wakes_leader=*/true) {}

// A late helper may still be looking at `offered_`.
scheduler::~scheduler() { workers_.stop(); }

void scheduler::run(const chunk_plan& plan, loop_body& body, first_failure& failure) {
  const auto self = workers_.this_worker();
  if (!self || plan.size() < 2) {
    body.run_alone(plan, failure);
  } else if (*self == 0 && !workers_.helpers_are_taken()) {
    run_with_helpers(plan, body, failure);
  } else {
    run_with_tasks(plan, body, failure, *self);
  }
}

void scheduler::run_with_helpers(const chunk_plan& plan, loop_body& body, first_failure& failure) {
  const auto taken = workers_.take_helpers();
  offered_.deal(plan, body, failure);
  workers_.offer(*this);
  offered_.take_own(0);

  const auto is_done = [this] { return offered_.is_done(); };
  if (!is_done() && (workers_.crowd() != crowding::none || !spin_for(is_done, patience))) {
    offered_.steal(0);
    workers_.await(is_done);
  }
  offered_.conclude();
}

void scheduler::join(std::size_t worker) noexcept {
  const std::uint64_t news = workers_.news();
  offered_.take_own(worker);
  const auto has_moved_on = [&] { return workers_.news() != news; };
  if (workers_.crowd() != crowding::none || !spin_for(has_moved_on, patience)) {
    offered_.steal(worker);
  }
}

void scheduler::run_with_tasks(const chunk_plan& plan, loop_body& body, first_failure& failure,
                               std::size_t self) {
  loop_shares shares(workers_, tree_, /*wakes_leader=*/false);
  shares.deal(plan, body, failure);
  const pool::call_for_tasks calling(workers_);
  const std::size_t wanted = std::min(plan.size(), workers_.size());

  // Recruits are numbered as in a binary heap, and each spawns its two children before it works.
  tbb::task_group_context own_context(tbb::task_group_context::isolated);
  tbb::task_group recruits(own_context);
  const auto work = [&](const auto& again, std::size_t number) -> void {
    for (const std::size_t child : {2 * number + 1, 2 * number + 2}) {
      if (child < wanted && shares.has_lots_left()) {
        failure.guard([&] { recruits.run([&again, child] { again(again, child); }); });
      }
    }
    const std::size_t worker = workers_.this_worker().value_or(self);
    shares.take_own(worker);
    shares.steal(worker);
  };
  // Isolated, so that while it waits this thread does not start on work that may need a lock or a
  // buffer that its caller holds.
  tbb::this_task_arena::isolate([&] {
    work(work, 0);
    recruits.wait();
  });
  // The wait orders the recruits' work before this. Reading the count says so to ThreadSanitizer.
  if (shares.is_done()) shares.conclude();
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
