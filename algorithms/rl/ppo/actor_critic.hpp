#pragma once

#include <cstddef>
#include <span>

#include <lockstep/range.hpp>
#include <lockstep/rl/policy.hpp>
#include <lockstep/rl/ppo_options.hpp>
#include <lockstep/state_stream.hpp>

#include "ppo/aligned_vector.hpp"

namespace lockstep::rl::detail {

/// The policy under training. Agents read it while they collect, and learners change it in between.
///
/// All parameters are one array of whole blocks: the actor's, its log deviations, and from a new
/// block on the critic's. A gradient has the same layout.
struct actor_critic {
  /// The unit in which workers share out a gradient, and in which its norm is added up.
  static constexpr std::size_t block = 256;

  actor_critic(const rl::spaces& task, const ppo_options& options);

  template <class Floats>
  static auto part_of(Floats& all, range part) {
    return std::span(all).subspan(part.start(), part.size());
  }
  std::span<const float> actor() const { return part_of(parameters, actor_part); }
  std::span<const float> log_deviations() const { return part_of(parameters, deviation_part); }
  std::span<const float> critic() const { return part_of(parameters, critic_part); }

  /// Allocates only the first time.
  void copy_to(policy& snapshot) const;

  void save(state_writer& out) const;
  void load(state_reader& in);

  rl::spaces spaces;
  learn::mlp_shape actor_shape;
  learn::mlp_shape critic_shape;
  range actor_part;
  range deviation_part;
  range critic_part;
  aligned_vector<float> parameters;
  learn::normaliser observations;
  learn::normaliser returns;
};

}  // namespace lockstep::rl::detail
