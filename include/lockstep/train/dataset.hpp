#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace lockstep::train {

enum class task : std::uint8_t { classification, regression };

/// Rows of numbers as the file has them, unscaled, and the answer for each. Rows that are only to
/// be predicted have no answers: neither labels nor targets.
struct dataset {
  std::size_t features = 0;
  std::vector<float> inputs = {};          ///< [row][feature]
  std::vector<std::uint32_t> labels = {};  ///< For classification: indexes into `classes`.
  std::vector<float> targets = {};         ///< For regression: [row][output].
  std::size_t outputs = 0;                 ///< Classes, or targets in a row.

  std::vector<std::string> feature_names = {};  ///< May be empty.
  std::vector<std::string> classes = {};        ///< May be empty: then they are 0, 1, 2...
  std::vector<std::string> answer_names = {};   ///< Of the label or the targets. May be empty.

  /// The features are all of one kind, like pixels, so they share one scale.
  bool same_units = false;

  std::size_t rows() const noexcept { return features == 0 ? 0 : inputs.size() / features; }
  bool has_answers() const noexcept { return !labels.empty() || !targets.empty(); }
  train::task task() const noexcept {
    return targets.empty() ? train::task::classification : train::task::regression;
  }
};

/// Throws `error` unless the sizes agree, every row has an answer, the labels are in range and all
/// the numbers are finite. There may be no rows.
void check(const dataset& data);

}  // namespace lockstep::train
