#include <algorithm>
#include <utility>

#include <lockstep/dynamic_barrier.hpp>

#include "sync/dynamic_core.hpp"

namespace lockstep {
namespace {

using detail::dynamic_core;
using detail::dynamic_seat;

dynamic_core::completion without_payloads(dynamic_barrier::completion on_completion) {
  if (!on_completion) return {};
  return [call = std::move(on_completion)](const phase_summary& summary, std::span<void* const>) {
    call(summary);
  };
}

}  // namespace

dynamic_barrier::member::member(std::shared_ptr<dynamic_core> core, std::string_view name,
                                std::shared_ptr<void> payload)
    : core_(std::move(core)), seat_(core_->join(name, std::move(payload))) {}

dynamic_barrier::member& dynamic_barrier::member::operator=(member&& other) noexcept {
  member replaced(std::move(other));
  core_.swap(replaced.core_);
  seat_.swap(replaced.seat_);
  return *this;
}

dynamic_seat& dynamic_barrier::member::seat() const {
  if (!seat_) [[unlikely]] {
    throw error("this member belongs to no dynamic_barrier: it was moved from, or never joined");
  }
  return *seat_;
}

std::string_view dynamic_barrier::member::name() const { return seat().name; }

std::uint64_t dynamic_barrier::member::phase() const { return seat().due; }

arrival dynamic_barrier::member::arrive() {
  dynamic_seat& own = seat();
  return detail::tracing::is_on() ? core_->arrive_traced(own) : core_->arrive(own);
}

bool dynamic_barrier::member::wait_until(detail::deadline until) {
  dynamic_seat& own = seat();
  dynamic_core::refuse_tasks();
  return detail::tracing::is_on() ? core_->wait_traced(own, until) : core_->wait(own, until);
}

arrival dynamic_barrier::member::arrive_and_wait() {
  dynamic_seat& own = seat();
  if (detail::tracing::is_on()) [[unlikely]] {
    return core_->arrive_and_wait_traced(own);
  }
  return core_->arrive_and_wait(own);
}

void dynamic_barrier::member::leave() noexcept {
  if (seat_) core_->leave(*seat_);
}

dynamic_barrier::dynamic_barrier(const dynamic_options& options, completion on_completion)
    : core_(std::make_shared<dynamic_core>(options, without_payloads(std::move(on_completion)))) {}

dynamic_barrier::dynamic_barrier(std::shared_ptr<dynamic_core> core) noexcept
    : core_(std::move(core)) {}

dynamic_barrier::member dynamic_barrier::join(std::string_view name) {
  return {core_, name, nullptr};
}

std::uint64_t dynamic_barrier::phase() const noexcept { return core_->phase(); }

std::size_t dynamic_barrier::members() const { return core_->members(); }

bool dynamic_barrier::observe_until(std::uint64_t phase, detail::deadline until) const {
  dynamic_core::refuse_tasks();
  const std::shared_ptr<dynamic_core> held = core_;  // this object may go during the wait
  const detail::tracing::interlude waiting;
  return held->wait_for_start(std::min(phase, dynamic_seat::no_phase - 1) + 1, until);
}

void dynamic_barrier::abort(std::string_view why) {
  const std::shared_ptr<dynamic_core> held = core_;  // a woken waiter may destroy this object
  held->abort(why);
}

}  // namespace lockstep
