#include "ppo/learner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include <lockstep/error.hpp>
#include <lockstep/learn/losses.hpp>

#include "random_stream.hpp"

namespace lockstep::rl::detail {
namespace {

// Writing and adding a shard's gradient costs about as much as two more of its rows. Fewer rows
// would let more workers take part.
constexpr std::size_t least_shard_rows = 64;
constexpr std::size_t most_shards = 32;

std::size_t divided_up(std::size_t total, std::size_t each) { return (total + each - 1) / each; }

template <class T>
std::span<T> even_share(std::span<T> all, std::size_t index, std::size_t count) {
  const std::size_t start = all.size() * index / count;
  return all.subspan(start, all.size() * (index + 1) / count - start);
}

// A lone sample has no spread to be measured against, so it stays as it is.
minibatch_terms terms_of(std::span<const float* const> samples) {
  if (samples.size() == 1) return {};
  double sum = 0;
  double squares = 0;
  for (const float* sample : samples) {
    const double advantage = sample[sample_layout::advantage];
    sum += advantage;
    squares += advantage * advantage;
  }
  const auto count = static_cast<double>(samples.size());
  const double variance = std::max(0.0, (squares - sum * sum / count) / (count - 1));
  return {static_cast<float>(sum / count), static_cast<float>(1 / (std::sqrt(variance) + 1e-8)),
          static_cast<float>(1 / count)};
}

}  // namespace

learner::desk::desk(const learner& shared)
    : actor_(shared.model_.actor_shape, shared.most_rows_),
      critic_(shared.model_.critic_shape, shared.most_rows_),
      objective_(shared.model_.spaces, shared.most_rows_, shared.options_.clip,
                 shared.options_.entropy_weight),
      inputs_(shared.most_rows_ * shared.model_.spaces.observations),
      targets_(shared.most_rows_),
      value_gradient_(shared.most_rows_) {}

learner::learner(actor_critic& model, const ppo_options& options)
    : model_(model),
      options_(options),
      layout_(model.spaces),
      shards_(shards_for(options, model.spaces), aligned_vector<float>(model.parameters.size())),
      shard_views_(shards_.begin(), shards_.end()),
      block_squares_(model.parameters.size() / actor_critic::block),
      optimiser_(model.parameters.size(), {.epsilon = 1e-5F}),
      tallies_(2 * shards_.size()) {}

void learner::share_with(std::size_t process, std::size_t processes) {
  if (processes > 1) pool_.emplace(model_, shard_views_, process, processes);
}

std::size_t learner::shards_for(const ppo_options& options, const spaces& task) noexcept {
  const std::size_t usual = options.agents * options.envs * options.rollout * task.entities;
  return std::min(divided_up(std::min(options.batch, usual), least_shard_rows), most_shards);
}

std::size_t learner::prepare(std::span<const std::span<const float>> rollouts, std::uint64_t update,
                             double rate) {
  rollouts_ = rollouts;
  update_ = update;
  rate_ = static_cast<float>(rate);
  samples_ = 0;
  for (const auto& each : rollouts) samples_ += each.size() / layout_.size;
  minibatches_ = divided_up(samples_, options_.batch);
  most_rows_ = std::max(most_rows_, divided_up(std::min(options_.batch, samples_), shards_.size()));
  earlier_steps_ += terms_.size();
  order_.resize(options_.epochs * samples_);
  terms_.resize(options_.epochs * minibatches_);
  std::ranges::fill(tallies_, tally());
  return samples_;
}

// Fisher and Yates's shuffle, in the form that fills the array as it goes.
void learner::shuffle(std::size_t epoch) {
  random_stream random(options_.seed, purpose::shuffling, update_, epoch);
  const auto order = std::span(order_).subspan(epoch * samples_, samples_);
  std::size_t placed = 0;
  for (const auto& rollout : rollouts_) {
    for (std::size_t start = 0; start < rollout.size(); start += layout_.size, ++placed) {
      const std::size_t other = random.below(placed + 1);
      order[placed] = order[other];
      order[other] = &rollout[start];
    }
  }
  for (const std::size_t index : range(epoch * minibatches_, (epoch + 1) * minibatches_)) {
    terms_[index] = terms_of(minibatch(index));
  }
}

std::span<const float* const> learner::minibatch(std::size_t index) const noexcept {
  const auto epoch = std::span(order_).subspan(index / minibatches_ * samples_, samples_);
  return even_share(epoch, index % minibatches_, minibatches_);
}

void learner::run(group& ranks, group& speakers, std::optional<desk>& own) {
  if (!own || own->targets_.size() < most_rows_) {
    own.emplace(*this);
    ranks.barrier();  // a failure would end the agents, so nobody may be reading their samples yet
  }
  for (const std::size_t epoch : ranks.block(options_.epochs)) shuffle(epoch);
  ranks.barrier();
  const range share = ranks.block(jobs().size());
  const range own_jobs(jobs().start() + share.start(), jobs().start() + share.stop());
  for (std::size_t index = 0; index < terms_.size(); ++index) {
    find_gradients(own_jobs, index, *own);
    ranks.barrier();
    if (pool_) pool_->exchange(ranks, speakers);
    descend(ranks, index);
    ranks.barrier();
  }
}

std::span<const float> learner::gather(std::span<const float* const> samples,
                                       desk& own) const noexcept {
  const std::size_t width = model_.spaces.observations;
  for (std::size_t at = 0; at < samples.size(); ++at) {
    copy_few(samples[at] + sample_layout::observation, width, &own.inputs_[at * width]);
    own.targets_[at] = samples[at][sample_layout::value_target];
  }
  return std::span(own.inputs_).first(samples.size() * width);
}

void learner::find_gradients(range jobs, std::size_t index, desk& own) {
  const std::size_t shards = shards_.size();
  if (jobs.start() < shards) own.actor_.use(model_.actor());
  if (jobs.stop() > shards) own.critic_.use(model_.critic());
  const minibatch_terms& terms = terms_[index];

  for (const std::size_t job : jobs) {
    const auto samples = even_share(minibatch(index), job % shards, shards);
    const auto inputs = gather(samples, own);
    const auto part = [&](range of) { return actor_critic::part_of(shards_[job % shards], of); };
    if (job < shards) {
      const auto outputs = own.actor_.forward(inputs);
      own.actor_.backward(
          model_.spaces.is_discrete()
              ? own.objective_.of_choices(samples, outputs, terms, tallies_[job])
              : own.objective_.of_gaussians(samples, outputs, model_.log_deviations(), terms,
                                            part(model_.deviation_part), tallies_[job]),
          part(model_.actor_part));
    } else {
      const auto slopes = std::span(own.value_gradient_).first(samples.size());
      tallies_[job].value += learn::squared_error(
          own.critic_.forward(inputs), std::span(own.targets_).first(samples.size()),
          static_cast<float>(options_.value_weight) * terms.sample_weight, slopes);
      own.critic_.backward(slopes, part(model_.critic_part));
    }
  }
}

void learner::descend(group& ranks, std::size_t index) {
  constexpr std::size_t block = actor_critic::block;
  const range blocks = ranks.block(block_squares_.size());
  for (const std::size_t each : blocks) {
    block_squares_[each] = pool_ ? pool_->add_up(each, shards_.front())
                                 : learn::add_shards(shard_views_, shards_.front(),
                                                     {each * block, (each + 1) * block});
  }
  ranks.barrier();

  const double squares = std::accumulate(block_squares_.begin(), block_squares_.end(), 0.0);
  if (!std::isfinite(squares)) {
    throw error("the gradient is not finite in update " + std::to_string(update_) +
                "; lower the learning rate, or scale down the observations and rewards");
  }
  optimiser_.step(model_.parameters, shards_.front(),
                  {earlier_steps_ + index + 1, rate_,
                   learn::clipping_scale(squares, options_.max_gradient_norm)},
                  {blocks.start() * block, blocks.stop() * block});
}

loss_totals learner::mean_losses(peers& others) {
  const auto write = [this](state_writer& out) {
    for (const std::size_t job : jobs()) {
      out.put(job);
      out.put<loss_totals>(tallies_[job]);
    }
  };
  const auto read = [this](state_reader& in) {
    while (!in.is_at_end()) in.get<loss_totals&>(tallies_.at(in.get<std::size_t>()));
  };
  others.swap(write, read);

  const auto count = static_cast<double>(std::max<std::size_t>(1, order_.size()));
  loss_totals means;
  for (const tally& each : tallies_) {
    means.policy += each.policy / count;
    means.value += each.value / count;
    means.entropy += each.entropy / count;
    means.kl_divergence += each.kl_divergence / count;
    means.clipped += each.clipped / count;
  }
  return means;
}

void learner::save(state_writer& out) {
  out.put(std::uint64_t{earlier_steps_ + terms_.size()});
  out.put(optimiser_.first_moments());
  out.put(optimiser_.second_moments());
}

void learner::load(state_reader& in) {
  in.get(earlier_steps_);
  terms_.clear();
  in.get(optimiser_.first_moments());
  in.get(optimiser_.second_moments());
}

}  // namespace lockstep::rl::detail
