#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <lockstep/train/dataset.hpp>
#include <lockstep/train/model.hpp>

namespace lockstep::train {

struct predictions {
  std::size_t outputs = 0;
  /// [row][output]: the members' mean probability of each class, or their mean of each target, in
  /// its own units.
  std::vector<float> values;
  /// If the data has answers. A regression's loss is in the first member's scaling.
  std::optional<train::score> score;

  std::span<const float> row(std::size_t index) const {
    return std::span(values).subspan(index * outputs, outputs);
  }
  /// The first of a row's likeliest classes.
  std::size_t likeliest(std::size_t index) const;
};

/// Throws `error` unless there is a member, and all have the same features and the same classes or
/// targets. Their hidden layers may differ. The message uses `names`, if each has one.
void check_ensemble(std::span<const model> members, std::span<const std::string> names = {});

/// The members run side by side, and are combined in their order at the end of each batch, so the
/// bits are the same on any workers. Throws `error` if they do not fit together or fit the data,
/// or if a row's prediction is not finite.
predictions predict(runtime& rt, std::span<const model> members, const dataset& data);

}  // namespace lockstep::train
