#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/range.hpp>

namespace lockstep::learn {

/// Sets a part of `total` to the sum of the shards' same parts, in the fixed tree over the shards,
/// and returns its sum of squares. `total` may be the first shard.
double add_shards(std::span<const std::span<const float>> shards, std::span<float> total,
                  range part);

/// What to multiply a gradient by, so that its norm is at most `most_norm`. Zero means no limit.
float clipping_scale(double sum_of_squares, double most_norm) noexcept;

struct descent {
  std::uint64_t number = 1;  ///< Of the step, from 1.
  float rate = 1e-3F;
  float gradient_scale = 1;
};

struct adam_options {
  float beta1 = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-8F;
};

/// Several threads may take the same step on different parts, and the cut changes no bit.
class adam {
 public:
  explicit adam(std::size_t parameters, const adam_options& options = {});

  void step(std::span<float> parameters, std::span<const float> gradient, const descent& how,
            range part);

 private:
  adam_options options_;
  std::vector<float> moments_;
};

}  // namespace lockstep::learn
