#include "rank/team.hpp"

#include <utility>

#include <lockstep/error.hpp>

#include "workers/scoped_value.hpp"

namespace lockstep::detail {
namespace {

// Returning is a collective call too, which is how leaving early is noticed.
constexpr collective_call return_call{.verb = "returned"};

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

team::team(pool& workers, std::size_t ranks)
    : ranks_(ranks),
      tree_(combining_tree(workers.places(), ranks), workers.crowd(), failure_),
      crowd_(workers.crowd()),
      exceptions_at_start_(ranks) {}

void team::run(pool& workers, std::size_t ranks, function_ref<void(rank&)> body) {
  if (ranks == 0 || ranks > workers.size()) {
    throw error("cannot run " + std::to_string(ranks) + " ranks on " +
                std::to_string(workers.size()) + " workers: each rank needs a worker of its own");
  }
  workers.call(pool::length::long_lasting, [&](pool::access access) {
    if (access != pool::access::outermost) {
      throw error(
          "ranks need all of a runtime's workers, so they cannot start inside a task or rank while "
          "that runtime is busy; start them from outside, or use for_each");
    }
    team players(workers, ranks);
    const watchdog::watch watch(workers.dog(), players.ranks_);
    workers.on_every_worker([&](std::size_t worker) {
      if (worker < ranks) players.play(worker, body);
    });
    players.failure_.rethrow();
  });
}

void team::play(std::size_t id, function_ref<void(rank&)> body) noexcept {
  const scoped_value in_task(this_thread.in_task, false);
  exceptions_at_start_[id] = std::uncaught_exceptions();
  try {
    rank self(*this, id);
    body(self);
    self.meet(return_call, {nullptr, 0});
  } catch (...) {
    fail_by_exception(id);
  }
  ranks_.sign_off(id);
}

void team::fail(std::exception_ptr cause, std::string summary) noexcept {
  const std::lock_guard lock(mutex_);
  if (failure_.has_happened()) return;
  summary_ = std::move(summary);
  failure_.keep(std::move(cause));
  pair_.asleep().wake_all();
  tree_.wake_all();
}

void team::fail_by_exception(std::size_t id) {
  const std::exception_ptr thrown = std::current_exception();
  fail(thrown, "rank " + std::to_string(id) + " failed in superstep " +
                   std::to_string(ranks_[id].superstep()) + ": " + describe(thrown));
}

void team::fail_by_mismatch(std::size_t witness) {
  const std::string summary = ranks_.describe_mismatch(witness);
  fail(std::make_exception_ptr(error(summary)), summary);
}

void team::abandon(std::size_t id) const {
  if (std::uncaught_exceptions() == exceptions_at_start_[id]) throw error(summary_);
}

}  // namespace lockstep::detail
