// A batch of a user's instances. It gives each entity a row for life, and resets an instance whose
// episode has ended.

#include <algorithm>
#include <string>
#include <utility>

#include <lockstep/error.hpp>
#include <lockstep/rl/detail/simulator.hpp>

#include "environments/snapshot.hpp"
#include "environments/step_reports.hpp"
#include "random_stream.hpp"

namespace lockstep::rl::detail {
namespace {

class simulator_batch final : public environment_batch {
 public:
  simulator_batch(std::shared_ptr<const simulator_kind> kind, std::size_t instances)
      : kind_(std::move(kind)), clocks_(instances), ids_(instances * shape_.entities) {
    simulators_.reserve(instances);
    while (simulators_.size() < instances) simulators_.push_back(kind_->make());
  }

  void reset(std::uint64_t seed, batch_state& state) override {
    seed_ = seed;
    state = batch_state(shape_, simulators_.size());
    std::ranges::fill(state.is_live, 0);
    for (std::size_t i = 0; i < simulators_.size(); ++i) begin_episode(i, 0, state);
  }

  void step(std::span<const float> actions, batch_state& state) override {
    std::ranges::fill(state.rewards, 0.0F);
    std::ranges::fill(state.endings, ending::none);
    for (std::size_t i = 0; i < simulators_.size(); ++i) {
      gather_actions(i, actions, state);
      ++clocks_[i].steps;
      take_reports(i, [&] { simulators_[i]->step(actions_, reports_); });

      const ending episode_end = episode_end_of(i);
      settle(i, episode_end, state);
      state.has_ended[i] = episode_end != ending::none;
      if (state.has_ended[i]) {
        begin_episode(i, clocks_[i].episode + 1, state);
      } else {
        seat_newcomers(i, state);
      }
    }
  }

  std::vector<std::byte> save(const batch_state& state) const override {
    if (!kind_->can_save) return environment_batch::save(state);
    snapshot_writer saved(kind_->about.name, state);
    saved.put(std::span(&seed_, 1));
    saved.put(clocks_);
    saved.put(ids_);
    for (const auto& each : simulators_) saved.put(each->save());
    return std::move(saved).finish();
  }

  void restore(std::span<const std::byte> bytes, batch_state& state) override {
    if (!kind_->can_save) return environment_batch::restore(bytes, state);
    snapshot_reader saved(bytes, kind_->about.name, state);
    saved.get(std::span(&seed_, 1));
    saved.get(clocks_);
    saved.get(ids_);
    for (const auto& each : simulators_) each->restore(saved.next());
    saved.finish();
  }

 private:
  using entry = step_reports::entry;

  struct clock {
    std::uint64_t episode = 0;
    std::uint64_t steps = 0;
  };

  /// Every row of the instance is vacant.
  void begin_episode(std::size_t i, std::uint64_t episode, batch_state& state) {
    clocks_[i] = {.episode = episode};
    actions_.clear();
    const std::uint64_t seed = random_stream(seed_, purpose::episodes, i, episode).bits();
    take_reports(i, [&] { simulators_[i]->reset(seed, reports_); });
    if (reports_.episode_end() != ending::none) refuse(i, "an episode cannot end before a step");
    seat_newcomers(i, state);
  }

  void gather_actions(std::size_t i, std::span<const float> all, const batch_state& state) {
    acting_rows_.clear();
    for (std::size_t row = i * shape_.entities; row < (i + 1) * shape_.entities; ++row) {
      if (state.is_live[row]) acting_rows_.push_back(row);
    }
    std::ranges::sort(acting_rows_, {}, [&](std::size_t row) { return ids_[row]; });

    actions_.clear();
    for (const std::size_t row : acting_rows_) {
      action& next = actions_.emplace_back(action{.id = ids_[row]});
      if (shape_.is_discrete()) {
        next.choice = static_cast<std::size_t>(all[row]);
      } else {
        next.values = all.subspan(row * shape_.action_size(), shape_.action_size());
      }
    }
  }

  void take_reports(std::size_t i, const auto& call) {
    reports_.clear();
    call();
    reports_.close();
    if (!reports_.mistake().empty()) refuse(i, reports_.mistake());
    if (kind_->is_single && reports_.entries().size() != 1) {
      refuse(i,
             "it has a single entity, but reported " + std::to_string(reports_.entries().size()));
    }
  }

  ending episode_end_of(std::size_t i) {
    if (kind_->is_single) reports_.end_episode(reports_.entries().front().end);
    if (clocks_[i].steps == kind_->about.time_limit) reports_.end_episode(ending::truncated);
    return reports_.episode_end();
  }

  /// Writes what came of each action, and vacates the rows of those that ended.
  void settle(std::size_t i, ending episode_end, batch_state& state) const {
    for (const std::size_t row : acting_rows_) {
      const std::span entries = reports_.entries();
      const auto one = std::ranges::lower_bound(entries, ids_[row], {}, &entry::id);
      if (one == entries.end() || one->id != ids_[row]) {
        refuse(i, about_entity(ids_[row],
                               "acted but was not reported; one that leaves needs a last report "
                               "with an ending"));
      }
      const ending end = one->end != ending::none ? one->end : episode_end;
      state.rewards[row] = one->reward;
      state.endings[row] = end;
      if (end == ending::truncated) put(reports_.observation(*one), state.last_observations, row);
      if (end == ending::none) {
        show(i, *one, row, state);
      } else {
        vacate(row, state);
      }
    }
  }

  void seat_newcomers(std::size_t i, batch_state& state) {
    const std::size_t past_rows = (i + 1) * shape_.entities;
    std::size_t row = i * shape_.entities;
    for (const entry& one : reports_.entries()) {
      if (std::ranges::binary_search(actions_, one.id, {}, &action::id)) continue;
      if (one.end != ending::none) refuse(i, about_entity(one.id, "has an ending but is not live"));

      while (row < past_rows && state.is_live[row]) ++row;
      if (row == past_rows) {
        const auto live = std::ranges::count(reports_.entries(), ending::none, &entry::end);
        refuse(i, std::to_string(live) + " entities are live, but the spaces allow " +
                      std::to_string(shape_.entities));
      }
      ids_[row] = one.id;
      state.is_live[row] = 1;
      show(i, one, row, state);
    }
  }

  void show(std::size_t i, const entry& one, std::size_t row, batch_state& state) const {
    const std::span allowed = reports_.allowed(one);
    if (shape_.has_masks && std::ranges::count(allowed, 0) == std::ssize(allowed)) {
      refuse(i, about_entity(one.id, "has a mask that allows nothing"));
    }
    put(reports_.observation(one), state.observations, row);
    put(allowed, state.allowed, row);
  }

  /// A policy may be run on every row, so a vacant one is left harmless.
  void vacate(std::size_t row, batch_state& state) const {
    state.is_live[row] = 0;
    std::fill_n(&state.observations[row * shape_.observations], shape_.observations, 0.0F);
    if (shape_.has_masks) std::fill_n(&state.allowed[row * shape_.choices], shape_.choices, 1);
  }

  template <class T>
  static void put(std::span<const T> values, std::vector<T>& rows, std::size_t row) {
    std::ranges::copy(values, rows.data() + row * values.size());
  }

  [[noreturn]] void refuse(std::size_t i, const std::string& mistake) const {
    const auto [episode, steps] = clocks_[i];
    throw error(kind_->about.name + ", instance " + std::to_string(i) + ", episode " +
                std::to_string(episode) +
                (steps == 0 ? ", reset" : ", step " + std::to_string(steps)) + ": " + mistake);
  }

  std::shared_ptr<const simulator_kind> kind_;
  const spaces& shape_ = kind_->about.spaces;
  std::vector<std::unique_ptr<simulator>> simulators_;
  std::uint64_t seed_ = 0;
  std::vector<clock> clocks_;       // by instance
  std::vector<std::uint64_t> ids_;  // by row

  // Of the instance in hand, in the order of ids. They keep their memory from step to step.
  std::vector<std::size_t> acting_rows_;
  std::vector<action> actions_;
  step_reports reports_{shape_};
};

}  // namespace

environment environment_of(simulator_kind kind) {
  const auto shared = std::make_shared<const simulator_kind>(std::move(kind));
  const description& about = shared->about;
  try {
    rl::check(about.spaces);
  } catch (const error& wrong) {
    throw error(about.name + ": " + wrong.what());
  }
  if (shared->is_single && about.spaces.entities > 1) {
    throw error(about.name + ": with several entities, step must take a span of actions");
  }
  return {.name = about.name,
          .spaces = about.spaces,
          .make = [shared](
                      std::size_t instances,
                      std::size_t) { return std::make_unique<simulator_batch>(shared, instances); },
          .blocks = about.blocks,
          .can_save = shared->can_save};
}

}  // namespace lockstep::rl::detail
