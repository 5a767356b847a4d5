#include "trace/account.hpp"

#include <algorithm>
#include <utility>

namespace lockstep::detail::tracing {
namespace {

constexpr std::size_t most_stragglers = 4096;
constexpr std::size_t most_worst_steps = 16;
constexpr std::size_t most_bins = 64;

account::bin merged(account::bin early, const account::bin& late) {
  early.steps += late.steps;
  early.end = late.end;
  early.duration += late.duration;
  early.waiting.resize(std::max(early.waiting.size(), late.waiting.size()));
  for (std::size_t at = 0; at < late.waiting.size(); ++at) early.waiting[at] += late.waiting[at];
  return early;
}

}  // namespace

account::account(std::uint32_t number, description what)
    : id(number), about(std::move(what)), nodes(about.nodes.size()), history(1) {
  for (const party who : about.parties) participant_for(who);
  for (std::uint32_t label = 0; label < about.stages.size(); ++label) stages.push_back({label});
}

// Workers are never lumped together, because a graph's steps keep their figures by this index.
std::uint32_t account::participant_for(party who) {
  if (const auto found = index_of_party_.find(who.key()); found != index_of_party_.end()) {
    return found->second;
  }
  if (participants.size() >= most_participants && who.kind != party::role::worker &&
      who.kind != party::role::device && who.kind != party::role::others) {
    return participant_for({party::role::others, 0});
  }
  participants.push_back({who});
  return index_of_party_[who.key()] = static_cast<std::uint32_t>(participants.size() - 1);
}

std::uint32_t account::stage_for(std::uint32_t label) {
  if (!about.stages.empty()) return label;
  const auto index =
      static_cast<std::uint32_t>(std::ranges::find(stages, label, &stage::label) - stages.begin());
  if (index == stages.size()) stages.push_back({label});
  return index;
}

void account::add(step_summary& step) {
  step.series = id;
  step.index = totals.steps;
  totals += step.figures;
  stages[step.stage].figures += step.figures;
  if (step.last.participant != none) blame(step.last);
  keep_if_bad(step);

  bin& latest = history.back();
  if (latest.steps++ == 0) latest.start = step.start;
  latest.end = step.start + step.figures.duration;
  latest.duration += step.figures.duration;
  if (latest.steps == steps_per_bin_) start_bin();
}

void account::blame(const last_arrival& last) {
  std::tuple key(last.participant, last.rank, last.node);
  if (stragglers.size() >= most_stragglers && !stragglers.contains(key)) {
    key = {last.participant, none, none};
  }
  auto& [sum, times] = stragglers[key];
  std::tie(sum.participant, sum.rank, sum.node) = key;
  sum.cost += last.cost;
  sum.waited += last.waited;
  ++times;
}

void account::keep_if_bad(const step_summary& step) {
  const ticks lost = step.figures.lost();
  if (worst.size() == most_worst_steps) {
    if (lost <= worst.back().figures.lost()) return;
    worst.pop_back();
  }
  const auto is_milder = [&](const step_summary& each) { return each.figures.lost() < lost; };
  worst.insert(std::ranges::find_if(worst, is_milder), step);
}

void account::start_bin() {
  if (history.size() == most_bins) {
    for (std::size_t at = 0; at < most_bins / 2; ++at) {
      history[at] = merged(std::move(history[2 * at]), history[2 * at + 1]);
    }
    history.resize(most_bins / 2);
    steps_per_bin_ *= 2;
  }
  history.push_back({.first_step = totals.steps});
}

}  // namespace lockstep::detail::tracing
