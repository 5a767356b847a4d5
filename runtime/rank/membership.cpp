// A rank's meetings that have no buffers.

#include <cstring>
#include <string>
#include <utility>

#include <lockstep/error.hpp>

#include "rank/attendance.hpp"
#include "rank/mission.hpp"

namespace lockstep::detail {

membership::membership(std::shared_ptr<cohort> group, std::size_t seat)
    : cohort_(std::move(group)),
      crew_(&cohort_->crews[cohort_->place.seats.crew_of(seat)]),
      failure_(&players().bell().failure()),
      record_(&(*cohort_->calls)[seat]),
      pair_(cohort_->place.seats.is_pair() && !cohort_->abroad ? &cohort_->pair : nullptr),
      id_(cohort_->calls->own_members().start() + seat),
      size_(cohort_->calls->members().size()),
      rank_(cohort_->calls->ids_in_run()[seat]),
      seat_(seat),
      crowd_(players().crowd()) {
  if (crew_->fibers == nullptr) crew_->base->enlist({cohort_, crew_});
  if (tracing::is_on()) traced_.reading = tracing::stopwatch::read(tracing::now());
}

team& membership::players() const noexcept { return cohort_->players; }

bool membership::spans_processes() const {
  check_caller();
  return cohort_->abroad != nullptr;
}

std::size_t membership::rank_of(std::size_t member) const {
  if (cohort_ == nullptr) refuse_call();
  if (member < size_) return cohort_->calls->members()[member];
  throw error("a group of " + std::to_string(size_) + " ranks has no member " +
              std::to_string(static_cast<std::ptrdiff_t>(member)));
}

void membership::refuse_call() const {
  const std::string user = "rank " + std::to_string(rank_) + " used a group ";
  if (cohort_ == nullptr) throw error(user + "that it had moved from");
  if (record_->is_closed()) throw error(user + "after its run had ended; split again in each run");
  refuse_caller(rank_);
}

void membership::yield() {
  check_caller();
  crew_->fibers->yield();
  if (failure_->has_happened()) abandon();
}

bool membership::abandon() {
  // A later call would write its value into a slot that the other rank may still be reading.
  pair_ = nullptr;
  traced_.is_abandoned = true;
  crew_->release();
  players().abandon(rank_);
  return false;
}

bool membership::await_pair(std::uint64_t note) {
  if (this_thread.has_fibers) crew_->fibers->yield();
  const auto& other = pair_->of(1 - id_, pair_meetings_).note;
  const auto is_over = [&] {
    return pair_line::is_same_call(other, note) || failure_->has_happened();
  };
  if (!linger(is_over, crowd_)) pair_->asleep().sleep_regardless(is_over, never);
  if (other == note) return true;
  if (!failure_->has_happened()) cohort_->fail_by_mismatch(id_);
  return abandon();
}

void membership::meet_in_tree(const collective_call& call) {
  if (failure_->has_happened() && !abandon()) return;
  if (cohort_->abroad) return mission::barrier(*this, call.signature);
  attend(call.signature, [&] { return delegation(*this, call.signature).meet(); });
}

void membership::reduce_in_tree(const collective_call& call, std::byte* value, void* operation) {
  if (failure_->has_happened() && !abandon()) return;
  if (cohort_->abroad) return mission::all_reduce(*this, call, value, operation);
  reduction_tree& tree = cohort_->place.tree;
  crew& local = *crew_;
  const bool is_alone = local.ranks.size() == 1;
  std::memcpy(tree.cell(id_, call.bytes), value, call.bytes);

  const bool has_met = attend(call.signature, [&] {
    const auto join = [&](std::byte* left, const std::byte* right) {
      call.join(operation, left, left, right, 1);
    };
    const reduction_tree::cargo load{call.bytes,
                                     is_alone ? value : local.result.at_least(call.bytes), join};
    tree.fold_crew(local.index, load);
    return delegation(*this, call.signature).meet_in_tree(load);
  });
  if (has_met && !is_alone) std::memcpy(value, local.result.data(), call.bytes);
}

void membership::sync_and_deliver() {
  post_office& post = players().post();
  post.before_delivery(rank_);
  if (failure_->has_happened() && !abandon()) return;
  const std::uint64_t signature = record_->sync_signature();
  const bool has_met = attend(signature, [&] {
    delegation leader(*this, signature);
    post.seal(leader.crew);
    const auto meet = [&](post_office::round carried) {
      return cohort_->abroad ? mission::carry_mail(*this, signature, carried) : leader.meet();
    };
    if (!meet(post_office::round::parcels) ||
        !post.deliver(leader.crew, [&] { return meet(post_office::round::replies); })) {
      return false;
    }
    if (tracing::is_on()) crew_->traced.bytes = post.last_traffic(leader.crew);
    return true;
  });
  record_->end_superstep();
  if (has_met) post.after_delivery(rank_);
}

}  // namespace lockstep::detail
