// A new model, and the scaling that the data calls for.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <lockstep/runtime.hpp>
#include <lockstep/train/model.hpp>

namespace lockstep::train {
namespace {

/// The rows of each part of the data.
using row_sets = std::vector<std::span<const float>>;

/// For each column, the mean over the rows of `term(value, column)`.
template <class Term>
std::vector<double> column_means(runtime& rt, const row_sets& parts, std::size_t width, Term term) {
  const auto add = [](std::vector<double> left, const std::vector<double>& right) {
    for (std::size_t i = 0; i < left.size(); ++i) left[i] += right[i];
    return left;
  };
  const std::vector<double> zeros(width);
  std::vector<double> total = zeros;
  std::size_t count = 0;
  for (const std::span<const float> part : parts) {
    const std::size_t rows = part.size() / width;
    const auto sum_of = [&](range chunk) {
      std::vector<double> sums(width);
      for (const std::size_t row : chunk) {
        for (std::size_t i = 0; i < width; ++i) sums[i] += term(part[row * width + i], i);
      }
      return sums;
    };
    total = add(total, rt.reduce(rows, zeros, add, sum_of, {.grain = 64 + rows / 64}));
    count += rows;
  }
  for (double& sum : total) sum /= static_cast<double>(count);
  return total;
}

/// Two passes, because a sum of raw squares loses a small variance beside a large mean.
void standardise(runtime& rt, const row_sets& parts, std::size_t width, bool same_units,
                 std::vector<float>& offsets, std::vector<float>& scales) {
  const auto means = column_means(rt, parts, width, [](double x, std::size_t) { return x; });
  auto variances = column_means(
      rt, parts, width, [&](double x, std::size_t i) { return (x - means[i]) * (x - means[i]); });
  if (same_units) {
    const double sum = std::accumulate(variances.begin(), variances.end(), 0.0);
    std::ranges::fill(variances, sum / static_cast<double>(width));
  }
  for (std::size_t i = 0; i < width; ++i) {
    offsets.push_back(static_cast<float>(means[i]));
    // A constant column's deviation is nothing but the rounding of its mean.
    const double deviation = std::sqrt(variances[i]);
    const bool constant = deviation <= std::max(1e-30, 1e-9 * std::abs(means[i]));
    scales.push_back(constant ? 1 : static_cast<float>(1 / deviation));
  }
}

}  // namespace

model model::untrained(runtime& rt, std::span<const dataset> data, std::vector<std::size_t> hidden,
                       std::uint64_t seed) {
  const auto first = std::ranges::find_if(data, [](const dataset& d) { return !d.inputs.empty(); });
  if (first == data.end()) throw error("there are no rows to train on");
  model fresh{.task = first->task(),
              .shape = {.inputs = first->features,
                        .hidden = std::move(hidden),
                        .outputs = first->outputs,
                        .activation = learn::activation::relu},
              .feature_names = first->feature_names,
              .classes = first->classes,
              .answer_names = first->answer_names};

  row_sets inputs;
  row_sets targets;
  for (const dataset& part : data) {
    check(part);
    check_match(fresh, part);
    inputs.emplace_back(part.inputs);
    targets.emplace_back(part.targets);
  }
  standardise(rt, inputs, first->features, first->same_units, fresh.input_offsets,
              fresh.input_scales);
  if (fresh.task == train::task::regression) {
    standardise(rt, targets, first->outputs, false, fresh.target_offsets, fresh.target_scales);
  }

  fresh.parameters.resize(fresh.shape.parameters());
  learn::initialise(fresh.shape, fresh.parameters, seed, /*output_gain=*/1);
  return fresh;
}

}  // namespace lockstep::train
