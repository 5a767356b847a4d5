#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <lockstep/learn/mlp.hpp>
#include <lockstep/learn/normaliser.hpp>
#include <lockstep/rl/environment.hpp>

namespace lockstep {
class runtime;
}

namespace lockstep::rl {

/// What training has learnt. It is plain data.
struct policy {
  std::string environment;  ///< The name of the one that it was trained on.
  rl::spaces spaces;

  /// The actor gives the choices' logits, or a Gaussian's means. The critic has the same hidden
  /// layers and one output.
  learn::mlp_shape actor_shape;
  std::vector<float> actor;
  std::vector<float> log_deviations;  ///< Of a continuous action's values.
  std::vector<float> critic;

  learn::normaliser observations;  ///< It has seen nothing if they are not normalised.
  learn::normaliser returns;       ///< The same for discounted returns, which scale the rewards.

  learn::mlp_shape critic_shape() const;

  /// Sixteen hexadecimal digits that depend on every bit of the numbers above.
  std::string hash() const;

  /// As safetensors. A failure throws `error`, and leaves an older file as it was.
  void save(const std::filesystem::path& file) const;
  static policy load(const std::filesystem::path& file);
};

/// Acts greedily with a copy of a policy. One thread uses it at a time.
class actor {
 public:
  /// Throws `error` if the policy's parts do not fit together.
  explicit actor(const policy& learnt);
  actor(actor&&) noexcept;
  actor& operator=(actor&&) noexcept;
  ~actor();

  /// For any number of rows of raw observations: the likeliest allowed choice, or the means cut to
  /// their bounds. They last until the next call. Throws `error` for a wrong size or a NaN.
  std::span<const float> act(std::span<const float> observations,
                             std::span<const std::uint8_t> allowed = {});

 private:
  struct state;
  std::unique_ptr<state> state_;
};

struct evaluation_options {
  std::size_t episodes = 100;
  std::uint64_t seed = 0;
};

struct evaluation {
  /// Of each episode. With several entities, it is the mean of theirs.
  std::vector<double> returns;
  double mean = 0;
};

/// Plays fresh episodes greedily. The result does not depend on the workers. It may be called from
/// a trainer's `on_update`.
evaluation evaluate(runtime& rt, const environment& world, const policy& learnt,
                    const evaluation_options& options = {});

}  // namespace lockstep::rl
