#include <algorithm>
#include <cmath>
#include <limits>

#include <lockstep/learn/losses.hpp>
#include <lockstep/runtime.hpp>
#include <lockstep/train/model.hpp>

namespace lockstep::train {
namespace {

/// Enough to repay reading the weights, and few enough to stay in the second-level cache.
constexpr std::size_t rows_at_once = 128;

struct score_sums {
  double loss = 0;
  double right = 0;
  double squared_error = 0;

  friend score_sums operator+(const score_sums& a, const score_sums& b) {
    return {a.loss + b.loss, a.right + b.right, a.squared_error + b.squared_error};
  }
};

score_sums score_classes(std::span<const float> logits, std::span<const std::uint32_t> labels) {
  const std::size_t classes = logits.size() / labels.size();
  std::vector<float> gradient(logits.size());
  score_sums sums{.loss = learn::cross_entropy(logits, classes, labels, 1, gradient)};
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const auto each = logits.subspan(row * classes, classes);
    if (std::ranges::max_element(each) - each.begin() == labels[row]) ++sums.right;
  }
  return sums;
}

score_sums score_targets(const model& trained, std::span<const float> outputs,
                         std::span<const float> targets) {
  std::vector<float> scaled(targets.size());
  trained.scale_targets(targets, scaled);
  score_sums sums;
  for (std::size_t i = 0; i < scaled.size(); ++i) {
    const double miss = double{outputs[i]} - scaled[i];
    const double raw_miss = miss / trained.target_scales[i % trained.shape.outputs];
    sums.loss += miss * miss;
    sums.squared_error += raw_miss * raw_miss;
  }
  return sums;
}

score_sums score_rows(const model& trained, const dataset& data, range rows) {
  learn::mlp_pass pass(trained.shape, rows_at_once);
  pass.use(trained.parameters);
  std::vector<float> inputs;
  score_sums sums;
  for (std::size_t row = rows.start(); row < rows.stop(); row += rows_at_once) {
    const std::size_t count = std::min(rows_at_once, rows.stop() - row);
    const auto slice = [&](const auto& all, std::size_t width) {
      return std::span(all).subspan(row * width, count * width);
    };
    inputs.resize(count * data.features);
    trained.scale_inputs(slice(data.inputs, data.features), inputs);
    const std::span<const float> outputs = pass.forward(inputs);
    sums = sums + (trained.task == task::classification
                       ? score_classes(outputs, slice(data.labels, 1))
                       : score_targets(trained, outputs, slice(data.targets, data.outputs)));
  }
  return sums;
}

}  // namespace

score evaluate(runtime& rt, const model& trained, const dataset& data) {
  if (!data.has_answers()) throw error("there are no rows with answers to score the model on");
  check(data);
  check_match(trained, data);
  const score_sums sums = rt.reduce(data.rows(), score_sums{}, std::plus(),
                                    [&](range rows) { return score_rows(trained, data, rows); },
                                    {.grain = 4 * rows_at_once});

  constexpr double none = std::numeric_limits<double>::quiet_NaN();
  const auto rows = static_cast<double>(data.rows());
  if (trained.task == task::classification) return {sums.loss / rows, sums.right / rows, none};
  const auto count = static_cast<double>(data.targets.size());
  return {sums.loss / count, none, std::sqrt(sums.squared_error / count)};
}

}  // namespace lockstep::train
