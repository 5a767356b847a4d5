// A rank's collectives over buffers.

#include <algorithm>
#include <array>
#include <cstring>

#include "collective/algorithms.hpp"
#include "collective/sparse_reduction.hpp"
#include "rank/async_queue.hpp"
#include "rank/attendance.hpp"
#include "rank/mission.hpp"
#include "topology/prefetch.hpp"

namespace lockstep::detail {
namespace {

template <class Real>
constexpr collective_call sparse_call{
    .verb = "called a sparse all_reduce", .type = type_name<Real>(), .shape = pattern::all_reduce};

}  // namespace

// Once the run has failed, a desk must stay as it is, as other workers may still be reading it.
bool membership::may_begin() {
  check_caller();
  return !failure_->has_happened() || abandon();
}

void membership::collect(const request& asked) {
  if (!may_begin()) return;
  venue& place = cohort_->place;
  desk& mine = place.desks[seat_];
  const terms agreed = admit(asked, id_, size_, rank_, mine.own);
  const traced_call traced(*this, asked.call,
                           tracing::is_on() ? traffic_of(asked.call.shape, id_ == asked.root,
                                                         asked.in_items * asked.call.bytes,
                                                         asked.out_items * asked.call.bytes)
                                            : traffic{});
  if (cohort_->abroad) {
    record_->begin(asked.call, asked.site, asked.own_count(), asked.root);
    return mission::collect(*this, agreed);
  }
  const collective_algorithm chosen = choose_algorithm(agreed, place.seats, place.options);
  const std::size_t staged_bytes = chosen == collective_algorithm::staged && mine.own.in != nullptr
                                       ? asked.in_items * asked.call.bytes
                                       : 0;
  // The stage comes first, as nothing may throw between beginning a call and attending it.
  const std::size_t turn = record_->calls() % 2;
  std::byte* const stage = mine.stages[turn].at_least(staged_bytes);
  const bool fits_line = pair_ != nullptr && agreed.input_bytes() <= sizeof(std::uint64_t);
  if (staged_bytes > 0 && !fits_line) std::memcpy(stage, asked.in, staged_bytes);
  record_->begin(asked.call, asked.site, asked.own_count(), asked.root);
  if (chosen == collective_algorithm::staged && pair_ != nullptr) {
    return collect_as_pair(agreed, staged_bytes, turn);
  }

  const auto stage_of = [&](std::size_t id) { return place.desks[id].stages[turn].data(); };
  attend(agreed.signature, [&] {
    delegation leader(*this, agreed.signature);
    switch (chosen) {
      case collective_algorithm::staged:
        return run_staged(leader, agreed, stage_of);
      case collective_algorithm::tree:
        return run_tree(leader, agreed);
      case collective_algorithm::hierarchical:
        return run_hierarchical(leader, agreed);
      default:
        return run_sliced(leader, agreed, cohort_->calls->ids_in_run());
    }
  });
}

// The staged algorithm for two, with the cache misses overlapped. The smallest inputs travel in the
// line where the pair meets.
void membership::collect_as_pair(const terms& agreed, std::size_t own_bytes, std::size_t turn) {
  constexpr std::size_t line = 64;
  constexpr std::size_t most_prefetched = 2048;
  std::vector<desk>& desks = cohort_->place.desks;
  std::array<const std::byte*, 2> inputs{};
  std::array<std::uint64_t, 2> values{};

  if (agreed.input_bytes() <= sizeof(std::uint64_t)) {
    if (own_bytes > 0) std::memcpy(&values[id_], desks[id_].own.in, own_bytes);
    pair_->of(id_, pair_meetings_ + 1).value = values[id_];
    if (!meet_as_pair(agreed.signature)) return;
    values[1 - id_] = pair_->of(1 - id_, pair_meetings_).value;
    for (const std::size_t id : {0U, 1U}) inputs[id] = reinterpret_cast<std::byte*>(&values[id]);
  } else {
    if (!meet_as_pair(agreed.signature)) return;
    for (const std::size_t id : {0U, 1U}) inputs[id] = desks[id].stages[turn].data();
    const std::size_t theirs = std::min(desks[1 - id_].stages[turn].size(), agreed.input_bytes());
    if (agreed.is_read_by(id_)) {
      for (std::size_t at = 0; at < std::min(theirs, most_prefetched); at += line) {
        __builtin_prefetch(inputs[1 - id_] + at);
      }
    }
  }

  const auto input_of = [&](std::size_t id) { return inputs[id]; };
  const job::staged_inputs stages = input_of;
  or_fail([&] {
    job(agreed, desks, id_, crew_->base->room(), &stages).run({0, agreed.items}, {id_, id_ + 1});
    return true;
  });

  // The other rank has finished with the last call's stage, which the next call will fill.
  const byte_buffer& next = desks[id_].stages[1 - turn];
  if (own_bytes <= sizeof(std::uint64_t)) return;
  for (std::size_t at = 0; at < std::min({next.size(), own_bytes, most_prefetched}); at += line) {
    prefetch_to_write(next.data() + at);
  }
}

pending membership::start(const request& asked) {
  check_caller();
  return cohort_->queue()->start(seat_, asked);
}

template <class Real>
void membership::add_up(sparse_vector<Real>& vector, call_site site) {
  if (!may_begin()) return;
  const traced_call traced(*this, sparse_call<Real>);
  buffers& mine = cohort_->place.desks[seat_].own;
  mine.offsets.clear();
  mine.out = reinterpret_cast<std::byte*>(&vector);
  record_->begin(sparse_call<Real>, site, vector.size(), rank_record::no_root);
  const std::uint64_t signature = mix(sparse_call<Real>.signature, vector.size());
  if (cohort_->abroad) return mission::add_up<Real>(*this, signature);
  attend(signature, [&] {
    delegation leader(*this, signature);
    return sparse_reduction<Real>::run(leader);
  });
}

template void membership::add_up(sparse_vector<float>&, call_site);
template void membership::add_up(sparse_vector<double>&, call_site);

void membership::confer(const collective_call& call, call_site site, void* offer, conference work,
                        traffic bytes) {
  if (!may_begin()) return;
  const traced_call traced(*this, call, bytes);
  auto& desks = cohort_->place.desks;
  desks[id_].own.out = static_cast<std::byte*>(offer);
  const auto offer_of = [&](std::size_t id) -> void* { return desks[id].own.out; };
  meet_untraced(call, site);
  bool goes_on = true;
  for (std::size_t round = 0; goes_on; ++round) {
    const auto take_turn = [&] { goes_on = work(round, offer_of); };
    if (!or_fail([&] { return crew_->base->reach_out(take_turn); }) && !abandon()) return;
    meet_untraced(call, site);
  }
}

}  // namespace lockstep::detail
