// Acting greedily with a trained policy.

#include <algorithm>
#include <cmath>
#include <string>

#include <lockstep/error.hpp>
#include <lockstep/rl/policy.hpp>

#include "ppo/aligned_vector.hpp"

namespace lockstep::rl {
namespace {

constexpr std::size_t acted_at_once = 64;

const learn::mlp_shape& checked_shape(const policy& learnt) {
  const spaces& task = learnt.spaces;
  rl::check(task);
  if (learnt.actor_shape.inputs != task.observations ||
      learnt.actor_shape.outputs != task.choices + task.low.size() ||
      learnt.actor.size() != learnt.actor_shape.parameters() ||
      learnt.observations.mean().size() != task.observations) {
    throw error("the policy's actor or normaliser does not fit its spaces");
  }
  return learnt.actor_shape;
}

}  // namespace

struct actor::state {
  explicit state(const policy& learnt)
      : task(learnt.spaces),
        normaliser(learnt.observations),
        parameters(learnt.actor.begin(), learnt.actor.end()),
        pass(checked_shape(learnt), acted_at_once),
        inputs(acted_at_once * task.observations) {
    pass.use(parameters);
  }

  void choose(std::span<const float> logits, std::span<const std::uint8_t> allowed) {
    for (std::size_t first = 0; first < logits.size(); first += task.choices) {
      std::size_t best = task.choices;
      for (std::size_t choice = 0; choice < task.choices; ++choice) {
        if (!allowed.empty() && allowed[first + choice] == 0) continue;
        if (best == task.choices || logits[first + choice] > logits[first + best]) best = choice;
      }
      if (best == task.choices) {
        throw error("row " + std::to_string(actions.size()) + " allows no choice");
      }
      actions.push_back(static_cast<float>(best));
    }
  }

  void cut_to_bounds(std::span<const float> means) {
    for (std::size_t first = 0; first < means.size(); first += task.low.size()) {
      for (std::size_t axis = 0; axis < task.low.size(); ++axis) {
        actions.push_back(std::min(task.high[axis], std::max(task.low[axis], means[first + axis])));
      }
    }
  }

  spaces task;
  learn::normaliser normaliser;
  detail::aligned_vector<float> parameters;
  learn::mlp_pass pass;
  detail::aligned_vector<float> inputs;
  std::vector<float> actions;
};

actor::actor(const policy& learnt) : state_(std::make_unique<state>(learnt)) {}
actor::actor(actor&&) noexcept = default;
actor& actor::operator=(actor&&) noexcept = default;
actor::~actor() = default;

std::span<const float> actor::act(std::span<const float> observations,
                                  std::span<const std::uint8_t> allowed) {
  state& own = *state_;
  const std::size_t width = own.task.observations;
  const std::size_t rows = observations.size() / width;
  if (rows * width != observations.size()) {
    throw error("an observation has " + std::to_string(width) + " values, which do not divide " +
                std::to_string(observations.size()));
  }
  if (!allowed.empty() && allowed.size() != rows * own.task.choices) {
    throw error("the masks need " + std::to_string(rows * own.task.choices) + " flags, not " +
                std::to_string(allowed.size()));
  }
  if (!std::ranges::all_of(observations, [](float value) { return std::isfinite(value); })) {
    throw error("an observation holds a NaN or an infinity");
  }

  own.actions.clear();
  for (std::size_t first = 0; first < rows; first += acted_at_once) {
    const auto inputs = std::span(own.inputs).first(std::min(acted_at_once, rows - first) * width);
    own.normaliser.apply(observations.subspan(first * width, inputs.size()), inputs);
    if (own.task.is_discrete()) {
      own.choose(own.pass.forward(inputs),
                 allowed.empty() ? allowed : allowed.subspan(first * own.task.choices));
    } else {
      own.cut_to_bounds(own.pass.forward(inputs));
    }
  }
  return own.actions;
}

}  // namespace lockstep::rl
