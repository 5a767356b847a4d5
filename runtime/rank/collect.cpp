// A rank's collectives over buffers, and `split`.

#include <algorithm>
#include <cstring>
#include <map>

#include "collective/algorithms.hpp"
#include "collective/sparse_reduction.hpp"
#include "rank/async_queue.hpp"
#include "rank/attendance.hpp"

namespace lockstep::detail {
namespace {

constexpr collective_call split_call{.verb = "called split"};

template <class Real>
constexpr collective_call sparse_call{
    .verb = "called a sparse all_reduce", .type = type_name<Real>(), .shape = pattern::all_reduce};

struct applicant {
  std::int64_t colour;
  std::shared_ptr<cohort> group = nullptr;
  std::size_t id = 0;
};

// Each rank's desk has its application as the output.
void found_groups(const cohort& parent) {
  const auto applicant_at = [&](std::size_t id) -> applicant& {
    return *reinterpret_cast<applicant*>(parent.place.desks[id].own.out);
  };
  std::map<std::int64_t, std::vector<std::size_t>> by_colour;
  for (const std::size_t id : range(0, parent.calls->size())) {
    by_colour[applicant_at(id).colour].push_back(id);
  }
  for (const auto& [colour, ids] : by_colour) {
    std::vector<std::size_t> ids_in_run;
    for (const std::size_t id : ids) ids_in_run.push_back(parent.calls->ids_in_run()[id]);
    const std::shared_ptr<cohort> group = parent.players.found_group(std::move(ids_in_run));
    for (std::size_t index = 0; const std::size_t id : ids)
      applicant_at(id) = {colour, group, index++};
  }
}

}  // namespace

// Once the run has failed, a desk must stay as it is, as other workers may still be reading it.
bool membership::may_begin() {
  check_caller();
  return !failure_->has_happened() || abandon();
}

void membership::collect(const request& asked) {
  if (!may_begin()) return;
  venue& place = cohort_->place;
  desk& mine = place.desks[id_];
  const terms agreed = admit(asked, id_, size_, rank_, mine.own);
  const collective_algorithm chosen = choose_algorithm(agreed, place.seats, place.options);

  // A pair's tiny inputs travel in the line where it meets.
  const bool is_in_line = pair_ != nullptr && agreed.input_bytes() <= sizeof(std::uint64_t);
  const std::uint64_t turn = is_in_line ? pair_meetings_ + 1 : record_->calls();
  const auto stage_of = [&, pair = pair_](std::size_t id) {
    return is_in_line ? reinterpret_cast<std::byte*>(&pair->of(id, turn).value)
                      : place.desks[id].stages[turn % 2].data();
  };
  if (chosen == collective_algorithm::staged && mine.own.in != nullptr) {
    const std::size_t bytes = asked.in_items * asked.call.bytes;
    if (!is_in_line) mine.stages[turn % 2].at_least(bytes);
    std::memcpy(stage_of(id_), asked.in, bytes);
  }

  record_->begin(asked.call, asked.site, asked.own_count(), asked.root);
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

pending membership::start(const request& asked) {
  check_caller();
  return cohort_->queue()->start(id_, asked);
}

template <class Real>
void membership::add_up(sparse_vector<Real>& vector, call_site site) {
  if (!may_begin()) return;
  buffers& mine = cohort_->place.desks[id_].own;
  mine.offsets.clear();
  mine.out = reinterpret_cast<std::byte*>(&vector);
  record_->begin(sparse_call<Real>, site, vector.size(), rank_record::no_root);
  const std::uint64_t signature = mix(sparse_call<Real>.signature, vector.size());
  attend(signature, [&] {
    delegation leader(*this, signature);
    return sparse_reduction<Real>::run(leader);
  });
}

template void membership::add_up(sparse_vector<float>&, call_site);
template void membership::add_up(sparse_vector<double>&, call_site);

membership membership::split(std::int64_t colour, call_site site) {
  applicant mine{colour};
  const auto lead = [&] {
    delegation leader(*this, split_call.signature);
    return leader.meet() &&
           (leader.crew != 0 || leader.reach_out([&] { found_groups(*cohort_); })) && leader.meet();
  };
  if (may_begin()) {
    cohort_->place.desks[id_].own.out = reinterpret_cast<std::byte*>(&mine);
    record_->begin(split_call, site);
    crew_->base->stay_alert();
    if (attend(split_call.signature, lead)) return {std::move(mine.group), mine.id};
  }
  // The rank is unwinding from a failed run, so any group will do: its calls all return at once.
  membership spent(cohort_, id_);
  spent.pair_ = nullptr;
  return spent;
}

std::int64_t membership::numa_node() const {
  check_caller();
  return players().places().cpus()[players().worker_of(rank_)].numa_node;
}

}  // namespace lockstep::detail
