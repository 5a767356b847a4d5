#include "ppo/actor_critic.hpp"

#include <algorithm>
#include <cmath>

#include "random_stream.hpp"

namespace lockstep::rl::detail {
namespace {

range range_from(std::size_t start, std::size_t size) { return {start, start + size}; }

std::size_t whole_blocks(std::size_t floats) {
  return (floats + actor_critic::block - 1) / actor_critic::block * actor_critic::block;
}

}  // namespace

actor_critic::actor_critic(const rl::spaces& task, const ppo_options& options)
    : spaces(task),
      actor_shape{task.observations, options.hidden,
                  task.is_discrete() ? task.choices : task.action_size(), options.activation},
      critic_shape{task.observations, options.hidden, 1, options.activation},
      actor_part(0, actor_shape.parameters()),
      deviation_part(range_from(actor_part.stop(), task.low.size())),
      critic_part(range_from(whole_blocks(deviation_part.stop()), critic_shape.parameters())),
      parameters(whole_blocks(critic_part.stop())),
      observations(task.observations),
      returns(1) {
  // The actor's small gain makes the first policy nearly uniform.
  random_stream seeds(options.seed, purpose::weights);
  learn::initialise(actor_shape, part_of(parameters, actor_part), seeds.bits(), 0.01F);
  learn::initialise(critic_shape, part_of(parameters, critic_part), seeds.bits(), 1);
  std::ranges::fill(part_of(parameters, deviation_part),
                    static_cast<float>(std::log(options.initial_deviation)));
}

void actor_critic::copy_to(policy& snapshot) const {
  snapshot.spaces = spaces;
  snapshot.actor_shape = actor_shape;
  snapshot.actor.assign(actor().begin(), actor().end());
  snapshot.log_deviations.assign(log_deviations().begin(), log_deviations().end());
  snapshot.critic.assign(critic().begin(), critic().end());
  snapshot.observations = observations;
  snapshot.returns = returns;
}

void actor_critic::save(state_writer& out) const {
  out.put(parameters);
  for (const learn::normaliser* seen : {&observations, &returns}) {
    out.put(seen->count());
    out.put(seen->mean());
    out.put(seen->variance());
  }
}

void actor_critic::load(state_reader& in) {
  in.get(std::span(parameters));
  for (learn::normaliser* seen : {&observations, &returns}) {
    const auto count = in.get<std::uint64_t>();
    std::vector<double> mean(seen->mean().size());
    std::vector<double> variance(mean.size());
    in.get(std::span(mean));
    in.get(std::span(variance));
    *seen = learn::normaliser(count, mean, variance);
  }
}

}  // namespace lockstep::rl::detail
