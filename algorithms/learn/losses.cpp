// Rows of logits are too short to fill a vector. So the work within a row is scalar, and the
// exponentials and logarithms of many rows are taken together.

#include <algorithm>
#include <array>
#include <string>
#include <type_traits>

#include <lockstep/error.hpp>
#include <lockstep/learn/losses.hpp>

#include "learn/checks.hpp"
#include "learn/kernels/kernels.hpp"

namespace lockstep::learn {
namespace {

constexpr std::size_t rows_together = 64;
using row_values = std::array<float, rows_together>;

// Takes each row's greatest from it, so that no exponential overflows.
void lower_rows(const float* logits, std::size_t rows, auto classes, float* out) {
  for (std::size_t start = 0; start < rows * classes; start += classes) {
    float most = logits[start];
    for (std::size_t i = 1; i < classes; ++i) most = std::max(most, logits[start + i]);
    for (std::size_t i = 0; i < classes; ++i) out[start + i] = logits[start + i] - most;
  }
}

// Writes each row's exponentials scaled to add up to `total`, and the logarithm of their first sum.
void share_rows(const float* lowered, std::size_t rows, auto classes, float total, float* out,
                row_values& log_sums) {
  const detail::kernel_set& kernels = detail::kernels();
  kernels.exp(lowered, rows * classes, out);
  for (std::size_t row = 0; row < rows; ++row) {
    float* const shares = out + row * classes;
    float sum = shares[0];
    for (std::size_t i = 1; i < classes; ++i) sum += shares[i];
    const float scale = total / sum;
    for (std::size_t i = 0; i < classes; ++i) shares[i] *= scale;
    log_sums[row] = sum;
  }
  kernels.log(log_sums.data(), rows, log_sums.data());
}

void softmax_of(std::span<const float> logits, std::size_t rows, auto classes, float* probabilities,
                float* log_probabilities) {
  row_values log_sums;
  for (std::size_t first = 0; first < rows; first += rows_together) {
    const std::size_t count = std::min(rows_together, rows - first);
    float* const logs = log_probabilities + first * classes;
    lower_rows(&logits[first * classes], count, classes, logs);
    share_rows(logs, count, classes, 1, probabilities + first * classes, log_sums);
    for (std::size_t row = 0; row < count; ++row) {
      for (std::size_t i = 0; i < classes; ++i) logs[row * classes + i] -= log_sums[row];
    }
  }
}

}  // namespace

void softmax(std::span<const float> logits, std::size_t classes, std::span<float> probabilities,
             std::span<float> log_probabilities) {
  const std::size_t rows = detail::whole_rows("the logits", logits.size(), classes);
  detail::check_size("the probabilities", probabilities.size(), logits.size());
  detail::check_size("the log-probabilities", log_probabilities.size(), logits.size());
  const auto with = [&](auto width) {
    softmax_of(logits, rows, width, probabilities.data(), log_probabilities.data());
  };
  // Over so few classes a loop is mostly overhead, unless its length is a constant.
  switch (classes) {
    case 2:
      return with(std::integral_constant<std::size_t, 2>());
    case 3:
      return with(std::integral_constant<std::size_t, 3>());
    case 4:
      return with(std::integral_constant<std::size_t, 4>());
    default:
      return with(classes);
  }
}

double cross_entropy(std::span<const float> logits, std::size_t classes,
                     std::span<const std::uint32_t> labels, float scale,
                     std::span<float> gradient) {
  const std::size_t rows = detail::whole_rows("the logits", logits.size(), classes);
  detail::check_size("the labels", labels.size(), rows);
  detail::check_size("the gradients", gradient.size(), logits.size());
  for (std::size_t row = 0; row < rows; ++row) {
    if (labels[row] >= classes) {
      throw error("row " + std::to_string(row) + " has the label " + std::to_string(labels[row]) +
                  ", but the classes are 0 to " + std::to_string(classes - 1));
    }
  }

  double loss = 0;
  row_values log_sums;
  for (std::size_t first = 0; first < rows; first += rows_together) {
    const std::size_t count = std::min(rows_together, rows - first);
    float* const out = &gradient[first * classes];
    lower_rows(&logits[first * classes], count, classes, out);
    for (std::size_t row = 0; row < count; ++row) loss -= out[row * classes + labels[first + row]];
    share_rows(out, count, classes, scale, out, log_sums);
    for (std::size_t row = 0; row < count; ++row) {
      loss += log_sums[row];
      out[row * classes + labels[first + row]] -= scale;
    }
  }
  return loss;
}

double squared_error(std::span<const float> outputs, std::span<const float> targets, float scale,
                     std::span<float> gradient) {
  detail::check_size("the targets", targets.size(), outputs.size());
  detail::check_size("the gradients", gradient.size(), outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) gradient[i] = outputs[i] - targets[i];
  const double sum = detail::kernels().sum_of_squares(gradient.data(), gradient.size());
  for (float& difference : gradient) difference *= 2 * scale;
  return sum;
}

}  // namespace lockstep::learn
