#include "ppo/evaluation.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <iterator>
#include <numeric>
#include <string>
#include <vector>

#include <lockstep/runtime.hpp>

#include "ppo/bad_number.hpp"
#include "random_stream.hpp"

namespace lockstep::rl {
namespace detail {
namespace {

// An environment need not have a time limit, and a good policy may then never end an episode.
constexpr std::size_t longest_episode = 100'000;

/// The first episode of each instance of a batch. Counting later ones would favour the short.
class episodes {
 public:
  episodes(const environment& world, const policy& learnt, std::size_t count, std::uint64_t seed)
      : task_(world.spaces),
        instances_(world.make(count, environment::evaluator)),
        state_(task_, count),
        greedy_(learnt),
        scores_(count),
        is_counted_(count * task_.entities),
        observations_(state_.observations.size()),
        actions_(is_counted_.size() * task_.action_size()) {
    if (instances_ == nullptr) throw error("the environment made no instances");
    instances_->reset(seed, state_);
  }

  /// Says whether any goes on.
  bool step() {
    act();
    instances_->step(actions_, state_);
    for (const std::size_t row : live_rows_) {
      score& own = scores_[row / task_.entities];
      if (own.is_over) continue;
      check_reward(state_.rewards[row], row, task_);
      own.total += state_.rewards[row];
      own.entities += is_counted_[row] ? 0U : 1U;
      is_counted_[row] = state_.endings[row] == ending::none;
    }
    for (std::size_t instance = 0; instance < scores_.size(); ++instance) {
      scores_[instance].is_over |= state_.has_ended[instance] != 0;
    }
    return !std::ranges::all_of(scores_, &score::is_over);
  }

  double return_of(std::size_t instance) const {
    const score& own = scores_[instance];
    return own.total / static_cast<double>(std::max<std::size_t>(1, own.entities));
  }

 private:
  struct score {
    double total = 0;
    std::size_t entities = 0;
    bool is_over = false;
  };

  void act() {
    const std::size_t width = task_.observations;
    live_rows_.clear();
    allowed_.clear();
    for (std::size_t row = 0; row < state_.is_live.size(); ++row) {
      if (state_.is_live[row] == 0) continue;
      copy_checked(&state_.observations[row * width], width,
                   &observations_[live_rows_.size() * width], row, task_);
      live_rows_.push_back(row);
      if (task_.has_masks) {
        std::copy_n(&state_.allowed[row * task_.choices], task_.choices,
                    std::back_inserter(allowed_));
      }
    }
    const float* chosen =
        greedy_.act(std::span(observations_).first(live_rows_.size() * width), allowed_).data();
    for (const std::size_t row : live_rows_) {
      for (std::size_t axis = 0; axis < task_.action_size(); ++axis) {
        actions_[row * task_.action_size() + axis] = *chosen++;
      }
    }
  }

  const spaces& task_;
  std::unique_ptr<environment_batch> instances_;
  batch_state state_;
  actor greedy_;
  std::vector<score> scores_;
  std::vector<bool> is_counted_;  // whether a row's entity has acted before
  std::vector<std::size_t> live_rows_;
  std::vector<float> observations_;
  std::vector<std::uint8_t> allowed_;
  std::vector<float> actions_;
};

}  // namespace

void play_batch(const environment& world, const policy& learnt, std::uint64_t seed,
                std::span<double> returns) {
  episodes batch(world, learnt, returns.size(), seed);
  try {
    for (std::size_t steps = 0; steps < longest_episode && batch.step();) ++steps;
  } catch (const bad_number& found) {
    throw error(world.name + " " + found.what() + " of an evaluation");
  }
  for (std::size_t at = 0; at < returns.size(); ++at) returns[at] = batch.return_of(at);
}

void for_each_batch(const environment& world, range batches,
                    const std::function<void(std::size_t)>& play) {
  const auto when = world.blocks ? std::launch::async : std::launch::deferred;
  std::vector<std::future<void>> games;
  games.reserve(batches.size());
  for (const std::size_t batch : batches) games.push_back(std::async(when, std::cref(play), batch));
  for (std::future<void>& each : games) each.get();
}

double mean_of(std::span<const double> returns) noexcept {
  return std::accumulate(returns.begin(), returns.end(), 0.0) / static_cast<double>(returns.size());
}

double standard_error_of(std::span<const double> returns) noexcept {
  const double mean = mean_of(returns);
  double squares = 0;
  for (const double each : returns) squares += (each - mean) * (each - mean);
  return std::sqrt(squares) / static_cast<double>(returns.size());
}

}  // namespace detail

evaluation evaluate(runtime& rt, const environment& world, const policy& learnt,
                    const evaluation_options& options) {
  constexpr std::size_t most_episodes = 100'000'000;
  constexpr std::size_t blocked_batches = 5;  // at once for each worker
  if (options.episodes == 0 || options.episodes > most_episodes) {
    throw error("episodes must be from 1 to " + std::to_string(most_episodes));
  }
  if (world.spaces != learnt.spaces) {
    throw error("the policy was trained on " + learnt.environment +
                ", whose observations or actions differ from those of " + world.name);
  }
  evaluation result{.returns = std::vector<double>(options.episodes)};
  rt.for_each(
      (options.episodes - 1) / detail::episodes_in_batch + 1,
      [&](range batches) {
        detail::for_each_batch(world, batches, [&](std::size_t batch) {
          const auto rest = std::span(result.returns).subspan(batch * detail::episodes_in_batch);
          detail::play_batch(
              world, learnt,
              detail::random_stream(options.seed, detail::purpose::evaluation, batch).bits(),
              rest.first(std::min(rest.size(), detail::episodes_in_batch)));
        });
      },
      {.grain = world.blocks ? blocked_batches : 1});
  result.mean = detail::mean_of(result.returns);
  return result;
}

}  // namespace lockstep::rl
