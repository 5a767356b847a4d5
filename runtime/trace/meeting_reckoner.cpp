// A step of ranks or of a barrier is a record from each participant, of when it came and went. Its
// compute began when it left the step before, and its waiting ended when the last one came.

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "trace/reckoner.hpp"

namespace lockstep::detail::tracing {
namespace {

class meeting_sums final : public reckoner {
 public:
  meeting_sums(account& sums, timeline& detail, ticks opened)
      : sums_(sums), detail_(detail), opened_(opened) {}

  void settle(std::span<const record* const> records) override {
    lanes_.clear();
    const record* sample = nullptr;
    for (const record* each : records) {
      if (each->what == deed::entry) enter(*each);
    }
    step_summary step;
    for (const record* each : records) {
      if (!is_arrival(*each)) continue;
      take_arrival(*each, step.figures);
      sample = each;
    }
    if (sample == nullptr) {
      for (const record* each : records) {
        if (each->what == deed::wait) settle_late(*each);
      }
      return;
    }
    step.stage = sums_.stage_for(sample->label);
    step.superstep = sample->superstep;
    conclude(records, step);
    sums_.add(step);
    detail_.add(step);
    ++settled_;
  }

  // Only a member that a quorum has left behind can be this late.
  void settle_late(const record& made) override {
    if (made.what == deed::entry) return enter(made);
    runner& own = runner_for(made.who);
    if (is_arrival(made)) ++sums_.participants[own.participant].steps;
    sums_.add_waiting(own.participant, std::max<ticks>(made.stop - made.start, 0));
    own.left = std::max(own.left.value_or(made.stop), made.stop);
    own.reading.reset();
  }

 private:
  using deed = record::deed;
  using activity = timeline::slice::activity;
  static constexpr ticks latest = std::numeric_limits<ticks>::max();

  /// What is remembered of a participant from step to step.
  struct runner {
    std::uint32_t participant = none;
    std::optional<ticks> left = std::nullopt;     // its last meeting
    ticks free_since = 0;                         // the same, or a split arrival before that
    std::optional<ticks> reading = std::nullopt;  // of its stopwatch, at its last arrival
    std::uint16_t thread = 0;
    std::uint64_t step = 0;  // one more than `settled_` at that arrival
  };

  /// The participants that share a thread in this step.
  struct lane {
    std::uint32_t thread = none;
    ticks start = latest;
    ticks arrival = 0;
    ticks compute = 0;
    ticks longest = -1;
    last_arrival busiest = {};
  };

  static bool is_arrival(const record& made) noexcept { return made.what <= deed::absence; }

  runner& runner_for(party who) {
    auto& [key, found] = recent_[who.number % recent_.size()];
    if (found == nullptr || key != who.key()) {
      key = who.key();
      found = &runners_[key];
      if (found->participant == none) found->participant = sums_.participant_for(who);
    }
    return *found;
  }

  // Only its arrival is known, and only in the steps in which it was waited for.
  static bool is_elsewhere(const record& made) noexcept {
    return made.who.kind == party::role::process;
  }

  // One that is absent is on no known thread.
  lane& lane_for(const record& made) {
    if (made.what == deed::absence || is_elsewhere(made)) return lanes_.emplace_back();
    if (made.thread >= lane_of_thread_.size()) lane_of_thread_.resize(made.thread + 1U);
    std::size_t& index = lane_of_thread_[made.thread];
    if (index >= lanes_.size() || lanes_[index].thread != made.thread) {
      index = lanes_.size();
      lanes_.emplace_back().thread = made.thread;
    }
    return lanes_[index];
  }

  void enter(const record& made) {
    runner& own = runner_for(made.who);
    own = {
        .participant = own.participant, .left = made.start, .free_since = ended_.value_or(opened_)};
  }

  void take_arrival(const record& made, step_figures& figures) {
    runner& own = runner_for(made.who);
    // A thread that skipped a phase of a fixed barrier was not taking part meanwhile.
    if (!own.left || is_elsewhere(made) ||
        (sums_.about.kind == series_kind::barrier && own.step < settled_)) {
      own.left = own.free_since = ended_.value_or(opened_);
      own.reading.reset();
    }
    const ticks start = std::min(*own.left, made.start);
    const ticks free_since = std::min(own.free_since, start);
    const bool is_absent = made.what == deed::absence;
    ticks compute = made.start - start;
    if (sums_.about.kind == series_kind::ranks) {
      if (!is_elsewhere(made)) compute = std::clamp<ticks>(made.compute, 0, compute);
    } else if (own.reading && own.thread == made.thread && !is_absent) {
      compute = std::clamp<ticks>(made.compute - *own.reading, 0, made.start - free_since);
    }
    own.left = own.free_since = made.stop;
    own.reading = made.compute;
    own.thread = made.thread;
    own.step = settled_ + 1;
    if (is_absent) own.reading.reset();

    account::participant& total = sums_.participants[own.participant];
    ++(is_absent ? total.missed : total.steps);
    total.compute += compute;
    total.other += std::max<ticks>(made.start - start - compute, 0);
    total.sent += made.sent;
    total.received += made.received;
    figures.bytes += made.sent;
    figures.most_bytes = std::max({figures.most_bytes, made.sent, made.received});
    sums_.was_met_in_run |= made.is_in_run;
    detail_.add({activity::compute, own.participant, start, made.start});

    lane& shared = lane_for(made);
    shared.start = std::min(shared.start, free_since);
    shared.arrival = std::max(shared.arrival, made.start);
    shared.compute += compute;
    if (compute <= shared.longest) return;
    shared.longest = compute;
    shared.busiest = {.participant = own.participant, .rank = made.rank};
  }

  // Returns the waiting.
  ticks take_wait(const record& made, ticks last) {
    runner& own = runner_for(made.who);
    const ticks stop = std::max(made.start, made.stop);
    const ticks released = std::clamp(last, made.start, stop);
    own.left = std::max(own.left.value_or(stop), stop);
    sums_.add_waiting(own.participant, released - made.start);
    sums_.participants[own.participant].communication += stop - released;
    detail_.add({activity::waiting, own.participant, made.start, released});
    detail_.add({activity::communication, own.participant, released, stop, none, made.sent});
    return released - made.start;
  }

  void conclude(std::span<const record* const> records, step_summary& step) {
    finish_line line;
    step.start = latest;
    for (std::size_t index = 0; index < lanes_.size(); ++index) {
      line.cross(index, lanes_[index].arrival);
      step.start = std::min(step.start, lanes_[index].start);
    }
    step.start = std::max(step.start, ended_.value_or(step.start));

    ticks end = latest;
    ticks waited = 0;
    for (const record* each : records) {
      if (each->what != deed::visit && each->what != deed::wait) continue;
      waited += take_wait(*each, line.time());
      // A wait that began after the last arrival says nothing of when the step ended.
      if (each->start <= line.time()) end = std::min(end, each->stop);
    }
    ended_ = std::max({step.start, line.time(), end == latest ? line.time() : end});

    step_figures& figures = step.figures;
    figures.steps = 1;
    figures.duration = *ended_ - step.start;
    for (const lane& each : lanes_) {
      const ticks busy = std::min(each.compute, figures.duration);
      figures.work = std::max(figures.work, busy);
      figures.balanced += busy;
    }
    figures.balanced /= static_cast<ticks>(lanes_.size());
    const lane& last = lanes_[line.last_runner()];
    figures.other =
        std::clamp<ticks>(last.arrival - std::max(last.start, step.start) - last.compute, 0,
                          figures.duration - figures.work);
    if (!line.was_contested() || end == latest) return;
    step.last = last.busiest;
    step.last.cost = line.margin(step.start);
    step.last.waited = waited;
  }

  account& sums_;
  timeline& detail_;
  ticks opened_;
  std::optional<ticks> ended_;  // the step before
  std::uint64_t settled_ = 0;
  std::unordered_map<std::uint64_t, runner> runners_;
  std::array<std::pair<std::uint64_t, runner*>, 64> recent_ = {};  // saves the map's division
  std::vector<lane> lanes_;
  std::vector<std::size_t> lane_of_thread_;  // believed only if that lane agrees
};

}  // namespace

std::unique_ptr<reckoner> meeting_reckoner(account& sums, timeline& detail, ticks opened) {
  return std::make_unique<meeting_sums>(sums, detail, opened);
}

}  // namespace lockstep::detail::tracing
