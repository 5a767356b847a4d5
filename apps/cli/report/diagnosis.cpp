#include "report/diagnosis.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "figures.hpp"
#include "terminal.hpp"

namespace lockstep::cli {
namespace {

/// Series whose steps never overlap: a runtime's, or a lone barrier.
struct series_family {
  std::vector<const traced_series*> members;
  double start = 0;
  double end = 0;
  double duration = 0;
};

/// The series whose times add up. Where families overlap in time, the longer one stands for both.
std::set<const traced_series*> counted_series(const recorded_run& run) {
  std::map<std::pair<std::uint64_t, std::uint64_t>, series_family> by_owner;
  for (const traced_series& each : run.series) {
    if (each.nested || each.totals.steps == 0) continue;
    series_family& family = by_owner[{each.runtime, each.runtime == 0 ? each.id : 0}];
    family.start = family.members.empty() ? each.start : std::min(family.start, each.start);
    family.end = std::max(family.end, each.end);
    family.duration += each.totals.duration;
    family.members.push_back(&each);
  }
  std::multimap<double, const series_family*, std::greater<>> longest_first;
  for (const auto& [owner, family] : by_owner) longest_first.emplace(family.duration, &family);

  std::vector<const series_family*> taken;
  std::set<const traced_series*> chosen;
  for (const auto& entry : longest_first) {
    const series_family& family = *entry.second;
    const auto overlaps = [&](const series_family* other) {
      return family.start < other->end && other->start < family.end;
    };
    if (std::ranges::any_of(taken, overlaps)) continue;
    taken.push_back(&family);
    chosen.insert(family.members.begin(), family.members.end());
  }
  return chosen;
}

/// A run of ranks knows its groups' meetings only as waits. If a group is on all of the run's
/// workers, its communication is certain to have held up the run.
double communication_in_groups(const recorded_run& run, const traced_series& ranks) {
  double most = 0;
  for (const traced_series& each : run.series) {
    const bool is_inside = each.nested && each.kind == "ranks" && each.runtime == ranks.runtime &&
                           each.start < ranks.end && ranks.start < each.end;
    if (is_inside && each.participants.size() == ranks.participants.size()) {
      most = std::max(most, each.totals.communication);
    }
  }
  return std::min(most, ranks.totals.other);
}

time_split split_of(const diagnosis& found) {
  time_split split;
  for (const series_diagnosis& each : found.series) {
    if (!each.is_counted) continue;
    const step_figures& totals = each.series->totals;
    split.compute += totals.balanced;
    split.imbalance += totals.imbalance();
    const double in_groups = communication_in_groups(*found.run, *each.series);
    split.communication += totals.communication + in_groups;
    split.other += totals.other - in_groups;
  }
  split.serial = std::max(found.run->duration - split.total(), 0.0);
  return split;
}

std::vector<amdahl_bound> bounds_of(const time_split& split, double faster) {
  const auto saving = [&](const char* key, std::string change, double saved) {
    const double duration = split.total() - saved;
    return amdahl_bound{key, std::move(change), duration,
                        saved > 0 ? split.total() / std::max(duration, 1.0) : 1};
  };
  return {saving("perfect_balance", "perfect balance", split.imbalance),
          saving("free_communication", "free communication", split.communication),
          saving("faster_communication", fmt::format("communication {:g}% faster", faster),
                 split.communication * faster / (100 + faster)),
          saving("balance_and_free_communication", "balance and free communication",
                 split.imbalance + split.communication)};
}

/// A slow chunk falls to whichever worker takes it, so its node gets the blame.
void add_culprits(std::vector<culprit>& all, const traced_series& series) {
  std::vector<last_arrival> arrivals = series.stragglers;
  std::ranges::sort(arrivals, {},
                    [](const last_arrival& one) { return std::pair(-one.cost, one.participant); });
  std::map<std::tuple<std::optional<std::size_t>, std::optional<std::uint64_t>, std::size_t>,
           std::size_t>
      places;
  for (const last_arrival& one : arrivals) {
    const auto [place, is_new] = places.try_emplace(
        {one.node, one.rank, one.node || one.rank ? 0 : one.participant}, all.size());
    if (is_new) {
      all.push_back({&series, one});
      continue;
    }
    culprit& known = all[place->second];
    known.sum.times += one.times;
    known.sum.cost += one.cost;
    known.sum.waited += one.waited;
    known.has_one_participant &= known.sum.participant == one.participant;
  }
}

std::vector<std::string> notes_on(const diagnosis& found) {
  const recorded_run& run = *found.run;
  std::vector<std::string> notes;
  const auto failure = std::ranges::find(run.timeline.marks(), "failure", &timeline_mark::name);
  if (failure != run.timeline.marks().end()) {
    notes.push_back(fmt::format("A step failed after {}, and is not counted: {}",
                                short_duration(failure->time), failure->text));
  }
  if (run.rollbacks > 0) {
    notes.push_back(fmt::format("The run had {}, and steps that were done again count again.",
                                counted(run.rollbacks, "rollback", "rollbacks")));
  }
  if (run.snapshots > 0) {
    notes.push_back(fmt::format("The run paused for {} to take {}.",
                                short_duration(run.snapshot_pauses),
                                counted(run.snapshots, "snapshot", "snapshots")));
  }
  if (run.unrecorded_steps > 0) {
    notes.push_back(fmt::format("The trace had no room for {}, which count as serial time.",
                                counted(run.unrecorded_steps, "step", "steps")));
  }
  if (found.share(run.recording) > 0.05) {
    notes.push_back(fmt::format(
        "Threads spent {} adding up the trace, which slowed the run and made some arrive late.",
        short_duration(run.recording)));
  }
  if (const std::size_t workers = workers_in(run);
      workers > 0 && workers != found.machine.costs.workers) {
    notes.push_back(fmt::format(
        "g and l are for {}, but the run had {}, so the cost model is only a rough guide.",
        counted(found.machine.costs.workers, "worker", "workers"), workers));
  }
  return notes;
}

std::string name_of(const participant& one) {
  return one.kind == "member" ? fmt::format("member \"{}\"", one.name) : one.name;
}

std::string blame(const traced_series& series, const last_arrival& arrival, const char* link) {
  const participant& carrier = series.participants[arrival.participant];
  if (arrival.node) {
    return fmt::format("node \"{}\"{}{}", series.nodes[*arrival.node].name, link, name_of(carrier));
  }
  if (!arrival.rank || carrier.kind == "rank") return name_of(carrier);
  return fmt::format("rank {}{}{}", *arrival.rank, link, name_of(carrier));
}

}  // namespace

diagnosis diagnose(const recorded_run& run, machine_model machine, double faster) {
  diagnosis found{&run, std::move(machine)};
  const support::bsp_costs& costs = found.machine.costs;
  const std::set<const traced_series*> chosen = counted_series(run);
  for (const traced_series& each : run.series) {
    const double l = each.runs_tasks() ? costs.graph_l : costs.l;
    found.series.push_back({&each, chosen.contains(&each), costs.g * each.totals.h_bytes,
                            l * static_cast<double>(each.totals.steps)});
    add_culprits(found.culprits, each);
    for (const bad_step& step : each.worst) found.worst.push_back({&each, &step});
  }
  std::ranges::sort(found.series, {}, [](const series_diagnosis& one) {
    return std::pair(-one.series->totals.duration, one.series);
  });
  std::ranges::sort(found.culprits, {}, [](const culprit& one) {
    return std::tuple(-one.sum.cost, one.series, one.sum.participant);
  });
  std::ranges::sort(found.worst, {}, [](const ranked_step& one) {
    return std::pair(-one.step->figures.lost(), one.step->start);
  });

  found.split = split_of(found);
  found.bounds = bounds_of(found.split, faster);
  found.notes = notes_on(found);
  found.advice = advice_for(found);
  return found;
}

std::size_t workers_in(const recorded_run& run) {
  const auto longest = std::ranges::max_element(run.series, {}, [](const traced_series& one) {
    return std::pair(one.runtime != 0, one.totals.duration);
  });
  if (longest == run.series.end()) return 0;
  return static_cast<std::size_t>(std::ranges::count_if(
      longest->participants,
      [](const participant& one) { return one.kind != "device" && one.kind != "process"; }));
}

std::string name_of(const traced_series& series, const last_arrival& arrival) {
  return blame(series, arrival, " on ");
}

std::string name_of(const culprit& late) {
  return blame(*late.series, late.sum, late.has_one_participant ? " on " : ", most on ");
}

}  // namespace lockstep::cli
