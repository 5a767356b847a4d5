#pragma once

#include <cstddef>
#include <span>

namespace lockstep::learn {

/// For rows of `classes` logits. A logit of -infinity gets a probability of zero.
void softmax(std::span<const float> logits, std::size_t classes, std::span<float> probabilities,
             std::span<float> log_probabilities);

/// Returns the sum of the squared differences, and writes its gradient times `scale`.
double squared_error(std::span<const float> outputs, std::span<const float> targets, float scale,
                     std::span<float> gradient);

}  // namespace lockstep::learn
