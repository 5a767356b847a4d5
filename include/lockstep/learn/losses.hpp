// Losses and their gradients. Any thread may call these. None allocates, and each throws `error`
// if the sizes of its arguments disagree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace lockstep::learn {

/// For rows of `classes` logits, each alone. A logit of -infinity gets a probability of zero, as
/// does one more than 64 below its row's greatest. A row with a NaN, with +infinity or with nothing
/// but -infinity becomes NaN. Either result may replace `logits`.
void softmax(std::span<const float> logits, std::size_t classes, std::span<float> probabilities,
             std::span<float> log_probabilities);

/// Returns the sum over the rows of -log softmax(row)[label], and writes its gradient times
/// `scale`, which may replace `logits`. Throws `error` for a label that is not below `classes`.
double cross_entropy(std::span<const float> logits, std::size_t classes,
                     std::span<const std::uint32_t> labels, float scale, std::span<float> gradient);

/// Returns the sum of the squared differences, and writes its gradient times `scale`, which is
/// 2 * scale * (output - target) and may replace `outputs`.
double squared_error(std::span<const float> outputs, std::span<const float> targets, float scale,
                     std::span<float> gradient);

}  // namespace lockstep::learn
