#include <algorithm>
#include <cmath>

#include <lockstep/learn/losses.hpp>

#include "learn/checks.hpp"

namespace lockstep::learn {

void softmax(std::span<const float> logits, std::size_t classes, std::span<float> probabilities,
             std::span<float> log_probabilities) {
  detail::whole_rows("the logits", logits.size(), classes);
  detail::check_size("the probabilities", probabilities.size(), logits.size());
  detail::check_size("the log-probabilities", log_probabilities.size(), logits.size());
  for (std::size_t start = 0; start < logits.size(); start += classes) {
    const auto row = logits.subspan(start, classes);
    const float most = std::ranges::max(row);
    float sum = 0;
    for (const float logit : row) sum += std::exp(logit - most);
    const float log_sum = std::log(sum);
    for (std::size_t i = start; i < start + classes; ++i) {
      log_probabilities[i] = logits[i] - most - log_sum;
      probabilities[i] = std::exp(log_probabilities[i]);
    }
  }
}

double squared_error(std::span<const float> outputs, std::span<const float> targets, float scale,
                     std::span<float> gradient) {
  detail::check_size("the targets", targets.size(), outputs.size());
  detail::check_size("the gradients", gradient.size(), outputs.size());
  double sum = 0;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const float difference = outputs[i] - targets[i];
    sum += static_cast<double>(difference) * difference;
    gradient[i] = 2 * scale * difference;
  }
  return sum;
}

}  // namespace lockstep::learn
