#include "rank/mission.hpp"

#include <lockstep/error.hpp>

#include "trace/clock.hpp"

namespace lockstep::detail {
namespace {

// Over all of a process's ranks. Sharing out less would save less than its meetings cost.
constexpr std::size_t most_bytes_for_one_emissary = std::size_t{16} << 10;

}  // namespace

membership::mission::mission(membership& leader, std::uint64_t signature) noexcept
    : sentry(leader.players(), *leader.cohort_->calls, leader.record_->calls(),
             *leader.cohort_->abroad->gate, leader.crew_->fibers),
      emissary(leader.cohort_->place.desks, leader.crew_->base->room(), *this),
      leader_(leader),
      signature_(signature) {
  ids_in_run = group().calls->members();
  owns_buffers = desks.size() == 1;
}

// What the gateway throws is nothing that this rank did.
template <class Talk>
bool membership::mission::heeding(const Talk& talk) {
  try {
    return talk();
  } catch (const error& heard) {
    leader_.players().fail_by_hearsay(heard);
    return false;
  }
}

bool membership::mission::meet_and(function_ref<bool(lookout&)> talk) {
  const auto at_root = [&] { return heeding([&] { return talk(watch); }); };
  if (group().crews.size() == 1) return at_root();
  return delegation(leader_, signature_).meet_in_tree({.at_root = at_root});
}

bool membership::mission::meet() {
  note_latecomer();
  return count == 1 || delegation(leader_, signature_).meet();
}

// An operation may throw `error` too, and `heeding` would take that for news from elsewhere.
bool membership::mission::reach_out(function_ref<void()> work) {
  note_latecomer();
  try {
    return leader_.crew_->base->reach_out(work);
  } catch (const error&) {
    leader_.players().fail_by_exception(leader_.rank_);
    throw;
  }
}

// The first thing that a call does after a wait tells when that ended.
void membership::mission::note_latecomer() noexcept {
  crew::tally& sums = leader_.crew_->traced;
  if (!latecomer || sums.latecomer_arrival != 0) return;
  const std::size_t rank = group().calls->members()[gate().ranks_of(*latecomer).start()];
  sums.latecomer = leader_.players().dealt().gate->process_of(rank);
  sums.latecomer_arrival = tracing::now();
}

std::string membership::mission::describe_call() const {
  const ledger& calls = *group().calls;
  return calls.list([&](std::size_t seat) { return group().deed_of(seat); }) +
         leader_.players().ranks().describe_place(calls, leader_.seat_);
}

bool membership::mission::carry_out(const terms& agreed) {
  if (!agreed.is_uneven_exchange() &&
      agreed.bytes() <= most_bytes_for_one_emissary / desks.size()) {
    return meet_and([&](lookout&) { return gate().collect(*this, agreed); });
  }
  index = leader_.crew_->index;
  count = group().crews.size();
  return heeding([&] { return gate().collect(*this, agreed); });
}

void membership::mission::barrier(membership& self, std::uint64_t signature) {
  self.attend(signature, [&] {
    mission leader(self, signature);
    return leader.meet_and(
        [&](lookout& waits) { return leader.gate().meet(signature, waits), true; });
  });
}

void membership::mission::all_reduce(membership& self, const collective_call& call,
                                     std::byte* value, void* operation) {
  buffers& own = self.cohort_->place.desks[self.seat_].own;
  own.in = own.out = value;
  collect(self, {.call = &call, .operation = operation, .items = 1, .signature = call.signature});
}

void membership::mission::collect(membership& self, const terms& agreed) {
  self.attend(agreed.signature, [&] { return mission(self, agreed.signature).carry_out(agreed); });
}

// The lanes stay as they are even if the run fails: see `post_office::divert`.
bool membership::mission::carry_mail(membership& leader, std::uint64_t signature,
                                     post_office::round carried) {
  return mission(leader, signature).meet_and([&](lookout& waits) {
    leader.players().post().exchange(carried, signature, waits);
    return true;
  });
}

}  // namespace lockstep::detail
