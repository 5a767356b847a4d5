#include <algorithm>
#include <array>

#include <lockstep/error.hpp>
#include <lockstep/learn/detail/digest.hpp>
#include <lockstep/train/model.hpp>

#include "finite.hpp"

namespace lockstep::train {
namespace {

void scale_rows(std::span<const float> rows, std::span<const float> offsets,
                std::span<const float> scales, std::span<float> out) {
  const std::size_t width = offsets.size();
  if (width == 0 || scales.size() != width || rows.size() % width != 0 ||
      out.size() != rows.size()) {
    throw error("scaling needs whole rows of " + std::to_string(width) + ", and room for them");
  }
  for (std::size_t start = 0; start < rows.size(); start += width) {
    for (std::size_t i = 0; i < width; ++i) {
      out[start + i] = (rows[start + i] - offsets[i]) * scales[i];
    }
  }
}

/// Lists that are as long as each other, unless one is empty.
void check_same_names(const char* what, const std::vector<std::string>& models,
                      const std::vector<std::string>& datas) {
  const auto [ours, theirs] = std::ranges::mismatch(models, datas);
  if (ours == models.end() || theirs == datas.end()) return;
  throw error(std::string("the model has the ") + what + " '" + *ours + "' where the data has '" +
              *theirs + "'");
}

}  // namespace

void model::scale_inputs(std::span<const float> raw_rows, std::span<float> out) const {
  scale_rows(raw_rows, input_offsets, input_scales, out);
}

void model::scale_targets(std::span<const float> raw_rows, std::span<float> out) const {
  scale_rows(raw_rows, target_offsets, target_scales, out);
}

std::string model::hash() const {
  learn::detail::digest all;
  all.add(std::array{shape.inputs, shape.outputs});
  all.add(shape.hidden);
  for (const auto* numbers :
       {&parameters, &input_offsets, &input_scales, &target_offsets, &target_scales}) {
    all.add(*numbers);
  }
  return all.hexadecimal();
}

void check(const model& trained) {
  const learn::mlp_shape& shape = trained.shape;
  const bool classifies = trained.task == task::classification;
  const std::size_t targets = classifies ? 0 : shape.outputs;
  const auto is_width = [](std::size_t width) {
    return width >= 1 && width <= learn::mlp_shape::max_width;
  };
  const auto fits = [](const std::vector<std::string>& names, std::size_t count) {
    return names.empty() || names.size() == count;
  };
  if (!is_width(shape.inputs) || !is_width(shape.outputs) ||
      !std::ranges::all_of(shape.hidden, is_width) ||
      trained.parameters.size() != shape.parameters() ||
      trained.input_offsets.size() != shape.inputs || trained.input_scales.size() != shape.inputs ||
      trained.target_offsets.size() != targets || trained.target_scales.size() != targets ||
      !fits(trained.feature_names, shape.inputs) ||
      !fits(trained.classes, classifies ? shape.outputs : 0) ||
      !fits(trained.answer_names, classifies ? 1 : targets)) {
    throw error("the model's arrays do not fit its layers");
  }
  for (const auto* numbers : {&trained.parameters, &trained.input_offsets, &trained.input_scales,
                              &trained.target_offsets, &trained.target_scales}) {
    if (first_not_finite(*numbers)) throw error("the model holds a NaN or an infinity");
  }
  if (std::ranges::count(trained.target_scales, 0.0F) > 0) {
    throw error("the model scales a target by zero");
  }
}

void check_match(const model& trained, const dataset& data) {
  const auto check_equal = [](const char* what, std::size_t models, std::size_t datas) {
    if (models == datas) return;
    throw error("the model has " + std::to_string(models) + " " + what + ", and the data has " +
                std::to_string(datas));
  };
  check_equal("features", trained.shape.inputs, data.features);
  check_same_names("feature", trained.feature_names, data.feature_names);
  if (!data.has_answers()) return;

  const bool classifies = trained.task == task::classification;
  if (data.task() != trained.task) {
    throw error(classifies ? "the model tells classes apart, and the data's answers are quantities"
                           : "the model predicts quantities, and the data's answers are classes");
  }
  check_equal(classifies ? "classes" : "targets", trained.shape.outputs, data.outputs);
  check_same_names("class", trained.classes, data.classes);
}

}  // namespace lockstep::train
