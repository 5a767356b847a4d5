#include <cstring>
#include <string>

#include <lockstep/error.hpp>
#include <lockstep/rank.hpp>

#include "rank/team.hpp"

namespace lockstep {

rank::rank(detail::team& team, detail::crew& crew, std::size_t id)
    : team_(team),
      crew_(crew),
      failure_(team.alarm_.failure()),
      record_(team.ranks_[id]),
      pair_(team.ranks_.size() == 2 && team.crews_ == 2 ? &team.pair_ : nullptr),
      id_(id),
      size_(team.ranks_.size()),
      crowd_(team.workers_.crowd()) {}

void rank::yield() {
  if (detail::this_thread.in_task) refuse_task();
  crew_.fibers.yield();
  if (failure_.has_happened()) abandon();
}

bool rank::abandon() {
  // A later call would write its value into a slot that the other rank may still be reading.
  pair_ = nullptr;
  team_.disband(crew_);
  if (!crew_.fibers.is_unwinding()) team_.alarm_.unwind();
  was_unwinding_ = true;
  return false;
}

bool rank::await_pair(std::uint64_t note, std::uint64_t number) {
  if (detail::this_thread.has_fibers) crew_.fibers.yield();
  const auto& other = pair_->of(1 - id_, number).note;
  const auto has_come = [&] { return detail::pair_line::is_same_call(other, note); };
  detail::wait_until([&] { return has_come() || failure_.has_happened(); }, crowd_, pair_->asleep(),
                     detail::never);
  if (other == note) return true;
  if (!failure_.has_happened()) team_.fail_by_mismatch(id_);
  return abandon();
}

bool rank::meet_in_tree(const detail::collective_call& call, std::uint64_t signature, void* value,
                        void* operation) {
  if (failure_.has_happened()) return abandon();
  detail::crew& local = crew_;
  const detail::team::visit mine{call, signature, value, operation};
  team_.tree_.deposit(id_, mine);

  const std::uint64_t meetings = local.meetings;
  if (local.arrive(signature)) {
    if (!team_.represent(local, id_, mine)) return abandon();
    if (!detail::this_thread.has_fibers) {
      local.arrived = 0;
      return true;
    }
    ++local.meetings;
    // Members that were spawned here get their turn even if this rank never has to wait.
    local.fibers.poll();
    local.park(id_);
    local.release();
  } else {
    local.park(id_);
  }
  local.fibers.block();

  if (local.meetings == meetings) return abandon();
  if (call.bytes > 0 && local.ranks.size() > 1) std::memcpy(value, local.result.data(), call.bytes);
  return true;
}

void rank::sync_and_deliver(std::uint64_t number) {
  detail::post_office& post = team_.post_;
  post.before_delivery(id_);
  const std::uint64_t signature = record_.sync_signature();
  if (pair_ == nullptr) {
    if (!meet_in_tree(detail::sync_call, signature, nullptr, nullptr)) return;
  } else {
    post.seal(id_);
    if (!meet_as_pair(signature, number)) return;
    if (!team_.deliver(crew_, id_)) {
      abandon();
      return;
    }
  }
  post.after_delivery(id_);
}

void rank::refuse_task() const {
  throw error("rank " + std::to_string(id_) +
              " made a collective call inside a loop or task, but tasks may run one after another "
              "and so must not wait; make the call from the rank's own body");
}

}  // namespace lockstep
