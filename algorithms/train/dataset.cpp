#include <lockstep/error.hpp>
#include <lockstep/train/dataset.hpp>

#include "finite.hpp"

namespace lockstep::train {
namespace {

void check_count(const char* what, std::size_t count, std::size_t wanted) {
  if (count == wanted) return;
  throw error("the data has " + std::to_string(count) + " " + what + ", and needs " +
              std::to_string(wanted));
}

void check_finite(const char* what, std::span<const float> rows, std::size_t width) {
  if (const auto at = first_not_finite(rows)) {
    throw error("the data has a NaN or an infinity in row " + std::to_string(*at / width) + ", " +
                what + " " + std::to_string(*at % width) + " (counting from 0)");
  }
}

}  // namespace

void check(const dataset& data) {
  if (data.features == 0) throw error("the data has no features");
  if (data.outputs == 0) throw error("the data has no outputs: give its classes or its targets");
  check_count("inputs", data.inputs.size(), data.rows() * data.features);
  if (!data.feature_names.empty()) {
    check_count("feature names", data.feature_names.size(), data.features);
  }
  check_finite("feature", data.inputs, data.features);

  if (data.task() == task::regression) {
    if (!data.labels.empty()) throw error("the data has both labels and targets");
    check_count("targets", data.targets.size(), data.rows() * data.outputs);
    check_finite("target", data.targets, data.outputs);
    return;
  }
  check_count("labels", data.labels.size(), data.rows());
  if (!data.classes.empty()) check_count("class names", data.classes.size(), data.outputs);
  for (std::size_t row = 0; row < data.labels.size(); ++row) {
    if (data.labels[row] < data.outputs) continue;
    throw error("row " + std::to_string(row) + " of the data has the label " +
                std::to_string(data.labels[row]) + ", but there are only " +
                std::to_string(data.outputs) + " classes");
  }
}

}  // namespace lockstep::train
