#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include <lockstep/learn/mlp.hpp>
#include <lockstep/train/dataset.hpp>

namespace lockstep {
class runtime;
}

namespace lockstep::train {

/// A perceptron with all that predicting needs. Any threads may call the const members at once.
struct model {
  train::task task = train::task::classification;
  learn::mlp_shape shape = {};
  std::vector<float> parameters = {};  ///< In the flat layout of `learn::mlp_shape`.

  /// The network sees (x - offset) * scale.
  std::vector<float> input_offsets = {};
  std::vector<float> input_scales = {};
  /// For regression only: the network gives (y - offset) * scale.
  std::vector<float> target_offsets = {};
  std::vector<float> target_scales = {};

  /// As in the data. Each may be empty.
  std::vector<std::string> feature_names = {};
  std::vector<std::string> classes = {};
  std::vector<std::string> answer_names = {};

  /// A freshly initialised ReLU network, scaled so that the columns of all the data together have
  /// a mean of 0 and a variance of 1. Throws `error` if a part fails `check`, if the parts differ
  /// in their columns or classes, or if there are no rows.
  static model untrained(runtime& rt, std::span<const dataset> data,
                         std::vector<std::size_t> hidden, std::uint64_t seed);

  /// These take whole rows, write as many numbers, and do not allocate. `out` may be `raw_rows`.
  void scale_inputs(std::span<const float> raw_rows, std::span<float> out) const;
  void scale_targets(std::span<const float> raw_rows, std::span<float> out) const;

  /// Sixteen hexadecimal digits, of the layers' widths, the parameters and the scaling.
  std::string hash() const;

  /// As safetensors, which docs/train-command.md describes. Each throws an `error` that names the
  /// file, and a failed `save` leaves an older file as it was.
  void save(const std::filesystem::path& file) const;
  static model load(const std::filesystem::path& file);
};

/// Throws `error` unless the model's arrays fit its shape and hold finite numbers.
void check(const model& trained);

/// Throws `error` unless the data has the model's features, and any answers are of its kind. It
/// looks at sizes and names, not at the rows.
void check_match(const model& trained, const dataset& data);

struct score {
  /// The mean cross-entropy of a row, or the mean squared error of a scaled target.
  double loss = 0;
  double accuracy = 0;  ///< From 0 to 1. NaN for regression.
  double rmse = 0;      ///< In the targets' own units. NaN for classification.
};

/// The same bits on any workers. Throws `error` for data without answers or that does not match.
score evaluate(runtime& rt, const model& trained, const dataset& data);

}  // namespace lockstep::train
