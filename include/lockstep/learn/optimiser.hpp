// From shards' gradients to new parameters. Each call works on a `part` of flat arrays, and several
// threads may make it at once on parts that do not overlap: the cut changes no bit that is written.
// Only constructors allocate. An array that is too short for the part, or is not an optimiser's own
// size, throws `error`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <lockstep/learn/detail/line_vector.hpp>
#include <lockstep/range.hpp>

namespace lockstep::learn {

/// Sets a part of `total` to the sum of the shards' same parts, in the fixed tree over the shards,
/// and returns its sum of squares. `total` may be the first shard. No shards add up to zero. For a
/// norm with the same bits on any number of threads, fix the parts and add their results in order.
double add_shards(std::span<const std::span<const float>> shards, std::span<float> total,
                  range part);

/// What to multiply a gradient by, so that its norm is at most `max_norm`. Zero means no limit.
/// Under a limit, a sum of NaN gives NaN.
float clipping_scale(double sum_of_squares, double max_norm) noexcept;

struct descent {
  std::uint64_t number = 1;  ///< Of the step, from 1.
  float learning_rate = 1e-3F;
  float gradient_scale = 1;
};

struct adam_options {
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-8F;
};

/// Kingma and Ba's optimiser, in PyTorch's form. Denormal numbers are slow, so a scaled gradient or
/// a first moment below 2^-48 counts as zero, as does a second moment below 2^-112.
class adam {
 public:
  /// Throws `error` unless the betas are at least 0 and below 1, and epsilon is above 0.
  explicit adam(std::size_t parameters, const adam_options& options = {});

  /// Throws `error` for step number 0.
  void step(std::span<float> parameters, std::span<const float> gradient, const descent& how,
            range part);

  /// All that a checkpoint must save and write back, beside the parameters and the step's number.
  std::span<float> first_moments() noexcept { return first_; }
  std::span<float> second_moments() noexcept { return second_; }

 private:
  adam_options options_;
  detail::line_vector first_;
  detail::line_vector second_;
};

struct sgd_options {
  float momentum = 0;
};

/// Gradient descent, in PyTorch's form: the velocity becomes momentum * velocity + gradient, and
/// the parameters move against it. A velocity below 2^-48 counts as zero.
class sgd {
 public:
  /// Throws `error` unless the momentum is at least 0 and below 1.
  explicit sgd(std::size_t parameters, const sgd_options& options = {});

  void step(std::span<float> parameters, std::span<const float> gradient, const descent& how,
            range part);

  /// All that a checkpoint must save and write back, beside the parameters.
  std::span<float> velocities() noexcept { return velocities_; }

 private:
  sgd_options options_;
  detail::line_vector velocities_;
};

}  // namespace lockstep::learn
