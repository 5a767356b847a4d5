#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <lockstep/rl/environment.hpp>
#include <lockstep/rl/ppo_options.hpp>

#include "ppo/action_sampler.hpp"
#include "ppo/actor_critic.hpp"
#include "ppo/experience.hpp"
#include "ppo/trajectories.hpp"

namespace lockstep::rl::detail {

/// One agent's instances, and the rollout that it is making in them. Only the constructor
/// allocates.
class collector {
 public:
  /// The agent and the update in which it joined decide its randomness, unless it goes on from
  /// what another `saved`.
  collector(const environment& world, const ppo_options& options, const actor_critic& model,
            std::size_t agent, std::uint64_t update, std::span<const std::byte> saved = {});

  /// Between rollouts.
  void save(state_writer& out) const;

  /// A rollout is one `begin`, up to `options.rollout` steps, and one `finish`. The steps throw
  /// `bad_number`, and whatever the environment does.
  void begin();
  void step();
  const experience& finish();

  /// About how much memory each sample of a rollout takes.
  static std::size_t bytes_per_sample(const spaces& task) noexcept;

 private:
  struct entity {
    static constexpr std::uint32_t unborn = UINT32_MAX;
    std::uint32_t last_sample = unborn;  // in this rollout
    float discounted_return = 0;
    double total_return = 0;
  };

  void load(state_reader& in);
  void observe();
  void record_outcomes(std::size_t first);
  void add_tail(std::size_t row, const std::vector<float>& observations);
  void appraise(std::span<const float> observations, std::span<float> values);
  float reward_scale() const noexcept;

  const ppo_options& options_;
  const actor_critic& model_;
  const spaces& task_;
  sample_layout layout_;
  std::size_t rows_;

  std::unique_ptr<environment_batch> instances_;
  batch_state state_;
  aligned_vector<entity> entities_;
  aligned_vector<std::size_t> live_rows_;
  aligned_vector<float> actions_;
  action_sampler sampler_;
  learn::mlp_pass actor_;
  learn::mlp_pass critic_;

  // These have an entry for each sample, and room for a whole rollout.
  std::size_t count_ = 0;
  aligned_vector<float> raw_observations_;
  aligned_vector<float> observations_;
  aligned_vector<transition> transitions_;
  aligned_vector<float> discounted_returns_;
  aligned_vector<float> values_;
  aligned_vector<float> advantages_;
  aligned_vector<float> samples_;

  std::size_t tail_count_ = 0;
  aligned_vector<float> tails_;
  aligned_vector<float> tail_values_;

  experience result_;
};

}  // namespace lockstep::rl::detail
