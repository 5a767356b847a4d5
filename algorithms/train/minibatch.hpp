#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/function_ref.hpp>
#include <lockstep/learn/detail/line_vector.hpp>
#include <lockstep/learn/mlp.hpp>
#include <lockstep/range.hpp>
#include <lockstep/train/dataset.hpp>
#include <lockstep/train/model.hpp>

#include "draws.hpp"

namespace lockstep::train::detail {

using learn::detail::line_vector;

/// Some rows of a batch, scaled as the network sees them. There may be none.
struct minibatch {
  std::span<const float> inputs;
  std::span<const std::uint32_t> labels;  ///< For classification.
  std::span<const float> targets;         ///< For regression.
  /// What the gradient of a row's loss counts for: one over the rows of the whole batch.
  float weight = 1;
};

/// Copies scattered rows together.
class row_gatherer {
 public:
  row_gatherer(const model& net, std::size_t most_rows);

  /// The rows at these places of `order`, until the next call.
  minibatch gather(const dataset& data, const shuffled& order, range places,
                   std::size_t batch_rows);

 private:
  const model& net_;
  line_vector inputs_;
  std::vector<std::uint32_t> labels_;
  std::vector<float> targets_;
};

/// One thread's way from rows to a gradient.
class differentiator {
 public:
  differentiator(const learn::mlp_shape& shape, std::size_t most_rows);

  /// Returns the sum of the rows' losses. `finished` is as in `mlp_pass::backward`.
  double run(std::span<const float> parameters, const minibatch& rows,
             function_ref<void(range)> finished = {});

  std::span<float> gradient() noexcept { return gradient_; }

 private:
  std::size_t outputs_;
  learn::mlp_pass pass_;
  line_vector slopes_;
  line_vector gradient_;
};

}  // namespace lockstep::train::detail
