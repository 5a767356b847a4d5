#include "rank/team.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <system_error>
#include <utility>

#include <lockstep/error.hpp>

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

// The stacks come first, so that an absurd number of ranks is refused before anything is allocated.
team::team(pool& workers, std::size_t ranks, const run_options& options)
    : workers_(workers),
      crews_(std::min(ranks, workers.size())),
      stack_size_(options.stack_size),
      stacks_(ranks > crews_ ? workers.stacks().take(ranks, stack_size_) : std::vector<stack>()),
      ranks_(workers, ranks, crews_),
      tree_(combining_tree(workers.places(), crews_), ranks, workers.crowd(), alarm_.failure()),
      post_(ranks_, crews_) {}

void team::run(pool& workers, std::size_t ranks, function_ref<void(rank&)> body,
               const run_options& options) {
  if (ranks == 0 || ranks > INT32_MAX) {
    throw error("cannot run " + std::to_string(static_cast<std::ptrdiff_t>(ranks)) + " ranks");
  }
  stack_pool::check_size(options.stack_size);
  workers.call(pool::length::long_lasting, [&](pool::access access) {
    if (access != pool::access::outermost) {
      throw error(
          "ranks need all of a runtime's workers, so they cannot start inside a task or rank while "
          "that runtime is busy; start them from outside, or use for_each");
    }
    team players(workers, ranks, options);
    const std::stop_callback on_stop(options.stop, [&] {
      const cancelled cause("the run was cancelled");
      players.fail(std::make_exception_ptr(cause), cause.what());
    });
    const watchdog::watch watch(workers.dog(), players.ranks_);
    workers.on_every_worker([&](std::size_t worker) {
      if (worker < players.crews_) players.work(worker, body);
    });
    players.outsiders_.clear();
    players.root_cause_.rethrow();
    players.alarm_.failure().rethrow();
  });
}

void team::work(std::size_t worker, function_ref<void(rank&)> body) noexcept {
  const range own = even_part(ranks_.size(), crews_, worker);
  std::optional<fiber_scheduler> fibers;
  std::optional<crew> local;
  try {
    fiber_scheduler& scheduler =
        fibers.emplace(alarm_, workers_.stacks(), workers_.crowd(), ranks_.activity(worker));
    crew& here = local.emplace(worker, own, scheduler);
    if (stacks_.empty()) {
      scheduler.label_current(worker);
      play(here, worker, body);
    } else {
      for (const std::size_t id : own) {
        scheduler.launch(id, std::move(stacks_[id]),
                         [this, &here, id, body] { play(here, id, body); });
      }
    }
  } catch (...) {
    fail_by_exception(own.start());
  }
  if (fibers) fibers->finish();
}

void team::play(crew& local, std::size_t id, function_ref<void(rank&)> body) noexcept {
  rank self(*this, local, id);
  try {
    if (!alarm_.has_rung()) body(self);
    self.meet(return_call, self.begin(return_call, {nullptr, 0}));
  } catch (const run_failed&) {
    fail_by_exception(id);  // in case it came from some other run
  } catch (...) {
    fail_by_exception(id);
    if (self.was_unwinding_ && is_mismatch_) root_cause_.keep(std::current_exception());
  }
  if (alarm_.has_rung()) disband(local);
  post_.sign_off(id);
  ranks_.sign_off(id);
}

bool team::meet_crews(crew& local, std::size_t id, const visit& mine) {
  using outcome = reduction_tree::outcome;
  const outcome result = local.disagrees ? outcome::mismatch : tree_.meet(local.worker, mine);
  if (result == outcome::mismatch) fail_by_mismatch(id);
  return result == outcome::met;
}

// If `step` throws, a meeting is left half done, so the run fails even if the body catches it.
template <class Step>
bool team::or_fail(crew& local, std::size_t id, const Step& step) {
  try {
    return step();
  } catch (...) {
    fail_by_exception(id);
    disband(local);
    throw;
  }
}

bool team::deliver(crew& local, std::size_t id) {
  return or_fail(local, id, [&] {
    return post_.deliver(local.worker, [&] { return meet_crews(local, id, {sync_call, 0}); });
  });
}

bool team::represent(crew& local, std::size_t id, const visit& mine) {
  return or_fail(local, id, [&] {
    const bool has_mail = &mine.call == &sync_call && mine.signature != 0 && !local.disagrees;
    if (has_mail) post_.seal(local.worker);
    if (!meet_crews(local, id, mine) || (has_mail && !deliver(local, id))) return false;
    if (local.ranks.size() > 1) {
      const auto* const result = static_cast<const std::byte*>(mine.value);
      local.result.assign(result, result + mine.call.bytes);
    }
    return true;
  });
}

void team::fail(std::exception_ptr cause, std::string summary) noexcept {
  alarm_.ring(std::move(cause), std::move(summary));
  pair_.asleep().wake_all();
  tree_.wake_all();
}

void team::fail_by_exception(std::size_t id) {
  if (alarm_.has_rung()) return;
  const std::exception_ptr thrown = std::current_exception();
  fail(thrown, "rank " + std::to_string(id) + " failed in superstep " +
                   std::to_string(ranks_[id].superstep()) + ": " + describe(thrown));
}

void team::fail_by_mismatch(std::size_t witness) {
  if (alarm_.has_rung()) return;
  is_mismatch_ = true;
  const std::string summary = ranks_.describe_mismatch(witness);
  fail(std::make_exception_ptr(error(summary)), summary);
}

void team::disband(crew& local) noexcept {
  post_.divert(local.worker);
  local.release();
}

void team::spawn_fiber(const rank& parent, std::function<void()> body) {
  parent.crew_.fibers.launch(ranks_.label_of_member(parent.id()), stack_size_, std::move(body));
}

void team::spawn_thread(std::function<void()> body) {
  std::list<outsider> added(1);
  try {
    added.front().thread =
        std::jthread([this, body = std::move(body), &self = added.front()]() mutable {
          workers_.as_outsider([&] {
            // It has no fibers, but the scheduler is what ends its waits when the run fails.
            fiber_activity unwatched;
            const fiber_scheduler waits(alarm_, workers_.stacks(), workers_.crowd(), unwatched);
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
