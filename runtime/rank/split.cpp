// Making groups. One thread in each process learns every member's colour, and founds the groups
// that have ranks there. It goes by ascending colour, so the processes that share one come to it
// together.

#include <map>
#include <utility>
#include <vector>

#include "rank/mission.hpp"

namespace lockstep::detail {
namespace {

constexpr collective_call split_call{.verb = "called split"};

/// Each rank's desk has one as the output.
struct applicant {
  std::int64_t colour;
  std::shared_ptr<cohort> group = nullptr;
  std::size_t seat = 0;
};

class founder {
 public:
  explicit founder(cohort& parent) : parent_(parent), answers_(parent.calls->size()) {}

  /// This and `answer` reach into other ranks' memory.
  void read_applications() {
    for (const std::size_t seat : range(0, answers_.size()))
      colours_.push_back(applicant_at(seat).colour);
  }

  void hear_the_others(lookout& watch) {
    frontier& abroad = *parent_.abroad;
    abroad.tell_all(split_call.signature, std::as_bytes(std::span(colours_)), watch);
    std::vector<std::int64_t> all;
    for (const std::size_t process : range(0, abroad.gate->processes())) {
      const auto theirs = abroad.told_by<std::int64_t>(process);
      all.insert(all.end(), theirs.begin(), theirs.end());
    }
    colours_ = std::move(all);
  }

  /// `watch` is null if the parent lies in this process.
  void found_groups(lookout* watch) {
    const range own = parent_.calls->own_members();
    std::map<std::int64_t, std::vector<std::size_t>> by_colour;
    for (const std::size_t id : own) by_colour.try_emplace(colours_[id]);
    for (const std::size_t id : range(0, colours_.size())) {
      if (const auto found = by_colour.find(colours_[id]); found != by_colour.end()) {
        found->second.push_back(id);
      }
    }
    for (const auto& [colour, ids] : by_colour) {
      const auto below = [&ids = ids](std::size_t id) {
        return static_cast<std::size_t>(std::ranges::lower_bound(ids, id) - ids.begin());
      };
      const range here(below(own.start()), below(own.stop()));
      // Its first member tells a group from the others of the same split.
      const std::uint64_t key = parent_.abroad ? parent_.abroad->next_key + ids.front() : 0;
      roster ranks{{}, here, mix(parent_.calls->ranks().key, key)};
      for (const std::size_t id : ids) ranks.members.push_back(parent_.calls->members()[id]);
      auto gate = ranks.spans_processes() ? branch_for(ids, key, *watch) : nullptr;
      const auto group = parent_.players.found_group(std::move(ranks), std::move(gate));
      for (const std::size_t index : here) {
        answers_[ids[index] - own.start()] = {colour, group, index - here.start()};
      }
    }
    if (parent_.abroad) parent_.abroad->next_key += colours_.size();
  }

  void answer() {
    for (const std::size_t seat : range(0, answers_.size()))
      applicant_at(seat) = std::move(answers_[seat]);
  }

 private:
  applicant& applicant_at(std::size_t seat) const noexcept {
    return *reinterpret_cast<applicant*>(parent_.place.desks[seat].own.out);
  }

  std::shared_ptr<gateway> branch_for(std::span<const std::size_t> ids, std::uint64_t key,
                                      lookout& watch) const {
    const frontier& abroad = *parent_.abroad;
    std::vector<std::size_t> processes;
    std::vector<std::size_t> starts;
    for (const std::size_t index : range(0, ids.size())) {
      const std::size_t process = abroad.gate->process_of(ids[index]);
      if (!processes.empty() && processes.back() == process) continue;
      processes.push_back(process);
      starts.push_back(index);
    }
    starts.push_back(ids.size());
    return std::make_shared<gateway>(
        abroad.gate->wire().branch(processes, key, transport::fate::shared, watch),
        std::move(starts));
  }

  cohort& parent_;
  std::vector<std::int64_t> colours_;
  std::vector<applicant> answers_;
};

}  // namespace

membership membership::split(std::int64_t colour, call_site site) {
  applicant mine{colour};
  const auto lead_here = [&] {
    const auto found = [&] {
      founder clerk(*cohort_);
      clerk.read_applications();
      clerk.found_groups(nullptr);
      clerk.answer();
    };
    delegation leader(*this, split_call.signature);
    return leader.meet_in_tree({.at_root = [&] { return leader.reach_out(found); }});
  };
  const auto lead_abroad = [&] {
    mission leader(*this, split_call.signature);
    return leader.meet_and([&](lookout& watch) {
      founder clerk(*cohort_);
      if (!leader.reach_out([&] { clerk.read_applications(); })) return false;
      clerk.hear_the_others(watch);
      clerk.found_groups(&watch);
      return leader.reach_out([&] { clerk.answer(); });
    });
  };
  const auto apply = [&] {
    const traced_call traced(*this, split_call);
    cohort_->place.desks[seat_].own.out = reinterpret_cast<std::byte*>(&mine);
    record_->begin(split_call, site);
    crew_->base->stay_alert();
    return attend(split_call.signature,
                  [&] { return cohort_->abroad ? lead_abroad() : lead_here(); });
  };
  if (may_begin() && apply()) return {std::move(mine.group), mine.seat};
  // The rank is unwinding from a failed run, so any group will do: its calls all return at once.
  membership spent(cohort_, seat_);
  spent.pair_ = nullptr;
  return spent;
}

// Two machines' nodes differ, whatever their numbers.
std::int64_t membership::numa_node() const {
  check_caller();
  const auto machine = static_cast<std::int64_t>(players().dealt().machine);
  return (machine << 32) + players().places().cpus()[players().worker_of(rank_)].numa_node;
}

}  // namespace lockstep::detail
