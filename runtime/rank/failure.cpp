// How a run of ranks fails.

#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include <lockstep/error.hpp>

#include "rank/cohort.hpp"
#include "rank/team.hpp"

namespace lockstep::detail {
namespace {

constexpr std::string_view cancellation = "the run was cancelled";

std::string describe(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& known) {
    return known.what();
  } catch (...) {
    return "an exception of unknown type";
  }
}

}  // namespace

void refuse_caller(std::size_t rank) {
  const std::string name = "rank " + std::to_string(rank);
  if (this_thread.in_task) {
    throw error(
        name +
        " made a collective call inside a loop or task, but tasks may run one after another "
        "and so must not wait; make the call from the rank's own body");
  }
  throw error("something of " + name +
              "'s was used by another rank, a spawned member or another thread; only that rank's "
              "own body may use it");
}

// The other processes are told before any rank here can unwind and leave a group. A rank here that
// hears the echo waits for the mutex, and so comes second.
void team::fail(std::exception_ptr cause, std::string summary) noexcept {
  const std::lock_guard first_come(failure_mutex_);
  if (alarm_.has_rung()) return;
  if (dealt_.gate) dealt_.gate->wire().fail(summary);
  if (tracing::is_on()) {
    tracing::mark(world_->trace_id(), tracing::mark_kind::failure, summary,
                  ranks_[dealt_.own.start()].superstep());
  }
  alarm_.ring(std::move(cause), std::move(summary));
  const std::lock_guard lock(groups_mutex_);
  for (const auto& each : groups_) {
    if (const std::shared_ptr<cohort> group = each.lock()) {
      group->pair.asleep().wake_all();
      group->place.tree.wake_all();
    }
  }
}

void team::fail_by_exception(std::size_t rank) {
  if (alarm_.has_rung()) return;
  const std::exception_ptr thrown = std::current_exception();
  fail(thrown, "rank " + std::to_string(rank) + " failed in superstep " +
                   std::to_string(ranks_[rank].superstep()) + ": " + describe(thrown));
}

void team::cancel() noexcept {
  const cancelled cause(std::string(cancellation) + (dealt_.gate ? " for " + dealt_.name() : ""));
  fail(std::make_exception_ptr(cause), cause.what());
}

// It may be a mismatch, and so a symptom too.
void team::fail_by_hearsay(const error& heard) {
  const std::string summary = heard.what();
  if (!summary.starts_with(cancellation)) return fail_by_mismatch(summary);
  fail(std::make_exception_ptr(cancelled(summary)), summary);
}

void team::fail_by_mismatch(const std::string& summary) {
  if (alarm_.has_rung()) return;
  is_mismatch_ = true;
  fail(std::make_exception_ptr(error(summary)), summary);
}

void team::fail_by_disagreement(const ledger& calls, std::size_t witness,
                                function_ref<std::string(std::size_t)> deed_of) {
  if (alarm_.has_rung()) return;
  fail_by_mismatch("ranks disagree" + ranks_.describe_place(calls, witness) + ": " +
                   calls.list(deed_of));
}

// Every idle worker asks, and one look in each interval is enough.
void team::look_for_deadlock() noexcept {
  const deadline now = clock::now();
  deadline due = next_look_;
  if (alarm_.has_rung() || now < due ||
      !next_look_.compare_exchange_strong(due, now + chores::long_wait / 2)) {
    return;
  }
  try {
    if (const auto found = ranks_.find_deadlock()) return fail_by_mismatch(*found);
    if (inquest_) inquest_->join_in();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next look may have room
  }
}

void team::await_idle_hands() const noexcept {
  for (const station& each : stations_) {
    while (each.is_reaching_out()) std::this_thread::yield();
  }
  while (couriers_at_work_ > 0) std::this_thread::yield();
}

void team::withdraw(std::size_t rank) noexcept {
  station& own = station_of(rank);
  if (own.fibers().is_unwinding()) ranks_.fate_of(rank).was_unwinding = true;
  post_.divert(worker_of(rank));
  own.release_crews();
  await_idle_hands();
}

void team::abandon(std::size_t rank) {
  withdraw(rank);
  if (!station_of(rank).fibers().is_unwinding()) alarm_.unwind();
}

}  // namespace lockstep::detail
