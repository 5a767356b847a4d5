#include "ppo/collector.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ppo/bad_number.hpp"

namespace lockstep::rl::detail {
namespace {

// Enough rows for the kernels' full speed, and few enough for the first cache.
constexpr std::size_t appraised_at_once = 64;

}  // namespace

collector::collector(const environment& world, const ppo_options& options,
                     const actor_critic& model, std::size_t agent, std::uint64_t update,
                     std::span<const std::byte> saved)
    : options_(options),
      model_(model),
      task_(world.spaces),
      layout_(task_),
      rows_(options.envs * task_.entities),
      instances_(world.make(options.envs, agent)),
      state_(task_, options.envs),
      entities_(rows_),
      actions_(rows_ * task_.action_size()),
      sampler_(task_, rows_, options.noise_correlation,
               {options.seed, purpose::actions, agent, update}),
      actor_(model.actor_shape, rows_),
      critic_(model.critic_shape, appraised_at_once),
      raw_observations_(rows_ * options.rollout * task_.observations),
      observations_(raw_observations_.size()),
      transitions_(rows_ * options.rollout),
      discounted_returns_(transitions_.size()),
      values_(transitions_.size()),
      advantages_(transitions_.size()),
      samples_(transitions_.size() * layout_.size),
      tails_(raw_observations_.size()),
      tail_values_(transitions_.size()) {
  if (instances_ == nullptr) throw error("the environment made no instances");
  live_rows_.reserve(rows_);
  result_.observations = learn::normaliser(task_.observations);
  result_.returns = learn::normaliser(1);
  if (saved.empty()) {
    instances_->reset(random_stream(options.seed, purpose::instances, agent, update).bits(),
                      state_);
  } else {
    state_reader in("agents", saved);
    load(in);
  }
}

// The actions count because a row that is not live keeps its last one.
void collector::save(state_writer& out) const {
  out.put(instances_->save(state_));
  out.put(entities_);
  out.put(actions_);
  sampler_.save(out);
}

void collector::load(state_reader& in) {
  instances_->restore(in.get<std::vector<std::byte>>(), state_);
  in.get(std::span(entities_));
  for (const entity& each : entities_) {
    if (each.last_sample != entity::unborn) in.refuse("were saved in the middle of a rollout");
  }
  in.get(std::span(actions_));
  sampler_.load(in);
}

std::size_t collector::bytes_per_sample(const spaces& task) noexcept {
  return sizeof(transition) +
         (3 * task.observations + 4 + sample_layout(task).size) * sizeof(float);
}

void collector::begin() {
  actor_.use(model_.actor());
  sampler_.use(model_.log_deviations());
  count_ = tail_count_ = result_.steps = result_.episodes = 0;
  result_.total_return = 0;
}

void collector::step() {
  const std::size_t first = count_;
  observe();
  if (const std::size_t live = live_rows_.size(); live > 0) {
    const std::size_t width = task_.observations;
    const auto seen = std::span(observations_).subspan(first * width, live * width);
    model_.observations.apply(std::span(raw_observations_).subspan(first * width, seen.size()),
                              seen);
    sampler_.draw(actor_.forward(seen), live_rows_,
                  std::span(samples_).subspan(first * layout_.size, live * layout_.size), actions_);
  }
  instances_->step(actions_, state_);
  record_outcomes(first);
  ++result_.steps;
}

// Starts a sample for each live entity.
void collector::observe() {
  const std::size_t width = task_.observations;
  live_rows_.clear();
  for (std::size_t row = 0; row < rows_; ++row) {
    if (state_.is_live[row] == 0) continue;
    live_rows_.push_back(row);
    copy_checked(&state_.observations[row * width], width, &raw_observations_[count_ * width], row,
                 task_);
    if (task_.has_masks) {
      std::copy_n(&state_.allowed[row * task_.choices], task_.choices,
                  &samples_[count_ * layout_.size + layout_.allowed]);
    }
    const auto sample = static_cast<std::uint32_t>(count_++);
    if (const std::uint32_t last = std::exchange(entities_[row].last_sample, sample);
        last != entity::unborn) {
      transitions_[last].then = transition::sequel::sample;
      transitions_[last].next = sample;
    }
  }
}

void collector::record_outcomes(std::size_t first) {
  const auto gamma = static_cast<float>(options_.gamma);
  for (std::size_t sample = first; const std::size_t row : live_rows_) {
    entity& own = entities_[row];
    const float reward = state_.rewards[row];
    check_reward(reward, row, task_);
    own.total_return += reward;
    own.discounted_return = gamma * own.discounted_return + reward;
    discounted_returns_[sample] = own.discounted_return;
    transitions_[sample++] = {.reward = reward};

    if (state_.endings[row] == ending::none) continue;
    if (state_.endings[row] == ending::truncated) add_tail(row, state_.last_observations);
    ++result_.episodes;
    result_.total_return += own.total_return;
    own = {};
    sampler_.forget(row);
  }
}

void collector::add_tail(std::size_t row, const std::vector<float>& observations) {
  const std::size_t width = task_.observations;
  copy_checked(&observations[row * width], width, &tails_[tail_count_ * width], row, task_);
  transition& last = transitions_[std::exchange(entities_[row].last_sample, entity::unborn)];
  last.then = transition::sequel::tail;
  last.next = static_cast<std::uint32_t>(tail_count_++);
}

void collector::appraise(std::span<const float> observations, std::span<float> values) {
  const std::size_t width = task_.observations;
  for (std::size_t first = 0; first * width < observations.size(); first += appraised_at_once) {
    const auto rest = observations.subspan(first * width);
    std::ranges::copy(critic_.forward(rest.first(std::min(rest.size(), appraised_at_once * width))),
                      &values[first]);
  }
}

// Before the first update there is only the agent's own rollout to go by. The mean bounds
// the scale where returns hardly vary, as when a rollout is a single step.
float collector::reward_scale() const noexcept {
  const learn::normaliser& known = model_.returns.count() > 0 ? model_.returns : result_.returns;
  if (known.count() == 0) return 1;
  const double spread = std::max(std::sqrt(known.variance()[0]), std::abs(known.mean()[0]) / 100);
  return spread > 1e-8 ? static_cast<float>(1 / spread) : 1;
}

const experience& collector::finish() {
  for (std::size_t row = 0; row < rows_; ++row) {
    if (entities_[row].last_sample != entity::unborn) add_tail(row, state_.observations);
  }
  const std::size_t width = task_.observations;
  result_.observations.clear();
  result_.returns.clear();
  if (options_.normalise_observations) {
    result_.observations.add(std::span(raw_observations_).first(count_ * width));
  }
  if (options_.normalise_rewards) result_.returns.add(std::span(discounted_returns_).first(count_));

  // The critic is not needed to act, so it sees the whole rollout in large batches.
  const auto tails = std::span(tails_).first(tail_count_ * width);
  model_.observations.apply(tails, tails);
  critic_.use(model_.critic());
  appraise(std::span(observations_).first(count_ * width), values_);
  appraise(tails, tail_values_);
  estimate_advantages(
      std::span(transitions_).first(count_), values_, tail_values_,
      {static_cast<float>(options_.gamma), static_cast<float>(options_.gae_lambda), reward_scale()},
      advantages_);

  for (std::size_t at = 0; at < count_; ++at) {
    float* const sample = &samples_[at * layout_.size];
    sample[sample_layout::advantage] = advantages_[at];
    sample[sample_layout::value_target] = advantages_[at] + values_[at];
    copy_few(&observations_[at * width], width, sample + sample_layout::observation);
  }
  result_.samples = std::span(samples_).first(count_ * layout_.size);
  return result_;
}

}  // namespace lockstep::rl::detail
