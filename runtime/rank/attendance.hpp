// How a rank takes part in a call: all but the last of its crew park, and that one leads.
#pragma once

#include <cstdint>

#include <lockstep/detail/membership.hpp>

#include "rank/cohort.hpp"
#include "rank/team.hpp"

namespace lockstep::detail {

// If `step` throws, a meeting is left half done, so the run fails even if the body catches it.
template <class Step>
bool membership::or_fail(const Step& step) {
  try {
    return step();
  } catch (...) {
    players().fail_by_exception(rank_);
    pair_ = nullptr;
    traced_.is_abandoned = true;
    crew_->release();
    players().withdraw(rank_);
    throw;
  }
}

template <class Lead>
bool membership::attend(std::uint64_t signature, const Lead& lead) {
  crew& local = *crew_;
  const std::uint64_t meetings = local.meetings;
  if (local.arrive(signature)) {
    if (local.disagrees) cohort_->fail_by_mismatch(seat_);
    if (local.disagrees || !or_fail(lead)) return abandon();
    if (!this_thread.has_fibers) {
      local.arrived = 0;
      return true;
    }
    ++local.meetings;
    // The worker's other fibers get their turn even if this rank never has to wait.
    local.fibers->poll();
    local.park(seat_);
    local.release();
  } else {
    local.park(seat_);
  }
  local.fibers->block();
  return local.meetings != meetings || abandon();
}

/// The leading rank's view of its group, for the length of one call.
class membership::delegation final : public delegate {
 public:
  delegation(membership& leader, std::uint64_t signature) noexcept
      : delegate(leader.cohort_->place, leader.crew_->index, leader.crew_->base->room()),
        leader_(leader),
        signature_(signature) {}

  bool meet() override {
    has_met_ = true;
    return leader_.pair_ != nullptr ? leader_.meet_as_pair(signature_) : meet_in_tree({});
  }

  // A pair always meets first in its line, where the other rank is whatever it called.
  bool meet_in_tree(const reduction_tree::cargo& load) override {
    if (leader_.pair_ != nullptr && !has_met_ && !meet()) return false;
    using outcome = reduction_tree::outcome;
    const outcome result = place.tree.meet(crew, signature_, load);
    if (result == outcome::mismatch) leader_.cohort_->fail_by_mismatch(leader_.seat_);
    return result == outcome::met;
  }

  bool reach_out(function_ref<void()> work) override {
    return leader_.crew_->base->reach_out(work);
  }

 private:
  membership& leader_;
  std::uint64_t signature_;
  bool has_met_ = false;
};

}  // namespace lockstep::detail
