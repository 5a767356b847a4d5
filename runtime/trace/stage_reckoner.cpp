// A step of a graph or loop is one record from the caller, and one for each stint of work.

#include <algorithm>
#include <utility>
#include <vector>

#include "trace/reckoner.hpp"

namespace lockstep::detail::tracing {
namespace {

class stage_sums final : public reckoner {
 public:
  stage_sums(account& sums, timeline& detail) : sums_(sums), detail_(detail) {}

  void settle(std::span<const record* const> records) override {
    const auto found = std::ranges::find(records, record::deed::stage, &record::what);
    if (found == records.end()) return;  // it failed, or the trace ended first
    const record& stage = **found;
    step_summary step{.stage = stage.label, .superstep = stage.superstep, .start = stage.start};
    step.figures = {.steps = 1, .duration = std::max<ticks>(stage.stop - stage.start, 0)};

    hands_.resize(sums_.participants.size());
    for (hand& each : hands_) each = {.arrival = stage.start};
    spells_.clear();
    for (const record* each : records) {
      if (each->what == record::deed::stint) take_stint(*each, step);
    }
    conclude(step);
    sums_.add(step);
    detail_.add(step);
  }

  void settle_late(const record&) override {}  // a stage's stints are all logged before it ends

 private:
  using activity = timeline::slice::activity;

  struct hand {
    ticks arrival = 0;
    ticks compute = 0;
    std::uint32_t node = none;  // of its last stint
    bool has_worked = false;
  };

  struct spell {
    std::uint32_t participant;
    std::uint32_t node;
    ticks start;
    ticks stop;
    ticks alone = 0;
  };

  std::uint32_t workers() const noexcept {
    return static_cast<std::uint32_t>(sums_.about.parties.size());
  }

  void take_stint(const record& stint, step_summary& step) {
    const bool is_worker = stint.who.kind == party::role::worker;
    const std::uint32_t index = is_worker ? stint.who.number : sums_.participant_for(stint.who);
    if (index >= hands_.size()) hands_.resize(index + 1, {.arrival = step.start});
    hand& own = hands_[index];
    const ticks end = step.start + step.figures.duration;
    const ticks start = std::clamp(stint.start, is_worker ? own.arrival : step.start, end);
    const ticks stop = std::clamp(stint.stop, start, end);
    const std::uint32_t node = sums_.nodes.empty() ? none : stint.label;

    if (is_worker) detail_.add({activity::waiting, index, own.arrival, start});
    detail_.add({activity::compute, index, start, stop, node, stint.sent});
    own.compute += stop - start;
    own.has_worked = true;
    if (stop >= own.arrival) {
      own.arrival = stop;
      own.node = node;
    }
    if (node != none) {
      spells_.push_back({index, node, start, stop});
      sums_.nodes[node].compute += stop - start;
      sums_.nodes[node].bytes += stint.sent;
    }
    sums_.participants[index].sent += stint.sent;
    step.figures.bytes += stint.sent;
  }

  void conclude(step_summary& step) {
    step_figures& figures = step.figures;
    finish_line line;
    ticks shared = 0;
    for (std::uint32_t index = 0; index < hands_.size(); ++index) {
      const hand& own = hands_[index];
      if (index >= workers() && !own.has_worked) continue;
      line.cross(index, own.arrival);
      sums_.participants[index].compute += own.compute;
      sums_.participants[index].steps += own.has_worked ? 1 : 0;
      const ticks busy = std::min(own.compute, figures.duration);  // a device's nodes may overlap
      figures.work = std::max(figures.work, busy);
      if (index < workers()) {
        shared += busy;
      } else {
        figures.balanced = std::max(figures.balanced, busy);
      }
    }
    figures.balanced = std::max(figures.balanced, shared / workers());

    const ticks end = step.start + figures.duration;
    ticks waited = 0;
    for (std::uint32_t index = 0; index < workers(); ++index) {
      const ticks waiting = line.time() - step.start - hands_[index].compute;
      waited += waiting;
      sums_.add_waiting(index, waiting);
      sums_.participants[index].communication += end - line.time();
      detail_.add({activity::waiting, index, hands_[index].arrival, line.time()});
      detail_.add({activity::communication, index, line.time(), end});
    }
    if (!line.was_contested()) return;
    step.last = {.participant = static_cast<std::uint32_t>(line.last_runner()),
                 .node = hands_[line.last_runner()].node,
                 .cost = line.margin(step.start),
                 .waited = waited};
    const auto is_other_node = [&](const spell& each) { return each.node != step.last.node; };
    if (std::ranges::any_of(spells_, is_other_node)) blame_longest_alone(step.last);
  }

  // Among nodes that overlap, the one that ends the stage may only have been kept waiting by the
  // one before it. The others' wait is for whichever runs while nothing else does.
  void blame_longest_alone(last_arrival& last) {
    std::ranges::sort(spells_, {}, &spell::start);
    spell* furthest = &spells_.front();
    ticks shared_until = furthest->start;
    for (spell& next : std::span(spells_).subspan(1)) {
      furthest->alone += std::max<ticks>(std::min(furthest->stop, next.start) - shared_until, 0);
      shared_until = std::max({shared_until, next.start, std::min(furthest->stop, next.stop)});
      if (next.stop > furthest->stop) furthest = &next;
    }
    furthest->alone += furthest->stop - shared_until;

    const auto owner = [](const spell& one) { return std::pair(one.node, one.participant); };
    std::ranges::sort(spells_, {}, owner);
    const spell* longest = &spells_.front();
    for (std::size_t at = 1; at < spells_.size(); ++at) {
      if (owner(spells_[at]) == owner(spells_[at - 1])) spells_[at].alone += spells_[at - 1].alone;
      if (spells_[at].alone > longest->alone) longest = &spells_[at];
    }
    if (longest->alone == 0) return;
    last.participant = longest->participant;
    last.node = longest->node;
    last.cost = longest->alone;
  }

  account& sums_;
  timeline& detail_;
  std::vector<hand> hands_;    // by participant: the workers, and then the devices
  std::vector<spell> spells_;  // a graph's stints in this step
};

}  // namespace

std::unique_ptr<reckoner> stage_reckoner(account& sums, timeline& detail) {
  return std::make_unique<stage_sums>(sums, detail);
}

}  // namespace lockstep::detail::tracing
