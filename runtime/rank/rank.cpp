#include <string>

#include <lockstep/error.hpp>
#include <lockstep/rank.hpp>

#include "rank/team.hpp"

namespace lockstep {

rank::rank(detail::team& team, std::size_t id)
    : team_(team),
      record_(team.ranks_[id]),
      pair_(team.ranks_.size() == 2 ? &team.pair_ : nullptr),
      id_(id),
      size_(team.ranks_.size()),
      crowd_(team.crowd_) {}

bool rank::await_pair(std::uint64_t note, std::uint64_t number) {
  const auto& other = pair_->of(1 - id_, number).note;
  const auto has_come = [&] { return detail::pair_line::is_same_call(other, note); };
  detail::wait_until([&] { return has_come() || team_.failure_.has_happened(); }, crowd_,
                     pair_->asleep(), detail::never);
  if (other == note) return true;
  if (!team_.failure_.has_happened()) team_.fail_by_mismatch(id_);
  // Later calls would run ahead of the other rank, and overwrite slots that it may still read.
  pair_ = nullptr;
  team_.abandon(id_);
  return false;
}

void rank::meet_in_tree(const detail::collective_call& call, void* value, void* operation) {
  using outcome = detail::reduction_tree::outcome;
  outcome result = outcome::abandoned;
  try {
    result = team_.tree_.meet(id_, call, value, operation);
  } catch (...) {
    // The tree is left half closed, so the run cannot go on even if the body catches this.
    team_.fail_by_exception(id_);
    throw;
  }
  if (result == outcome::met) return;
  if (result == outcome::mismatch) team_.fail_by_mismatch(id_);
  team_.abandon(id_);
}

void rank::refuse_task() const {
  throw error("rank " + std::to_string(id_) +
              " made a collective call inside a loop or task, but tasks may run one after another "
              "and so must not wait; make the call from the rank's own body");
}

}  // namespace lockstep
