#include <array>
#include <cmath>
#include <limits>

#include <lockstep/runtime.hpp>
#include <lockstep/train/model.hpp>

#include "support/catch.hpp"

namespace lockstep::train {
namespace {

/// Two features of very different sizes, and one that is constant.
dataset ramps(std::size_t rows) {
  dataset data{.features = 3, .outputs = 2};
  for (std::size_t row = 0; row < rows; ++row) {
    const auto x = static_cast<float>(row);
    data.inputs.insert(data.inputs.end(), {1e6F + x, 1e-3F * std::sin(x), 0.1F});
    data.labels.push_back(row % 3 == 0 ? 1 : 0);
  }
  return data;
}

TEST_CASE("a data set's faults are named") {
  dataset data = ramps(5);
  CHECK_NOTHROW(check(data));
  data.labels[3] = 2;
  CHECK_THROWS_WITH(check(data), "row 3 of the data has the label 2, but there are only 2 classes");
  data.labels.pop_back();
  CHECK_THROWS_WITH(check(data), "the data has 4 labels, and needs 5");
  data.inputs[7] = std::numeric_limits<float>::infinity();
  CHECK_THROWS_WITH(check(data),
                    "the data has a NaN or an infinity in row 2, feature 1 (counting from 0)");
}

TEST_CASE("an untrained model standardises each column of all the parts") {
  runtime rt({.workers = 2});
  const std::array parts{ramps(300), ramps(0), ramps(7)};
  const model fresh = model::untrained(rt, parts, {4}, 1);
  std::array<double, 3> sums{};
  std::array<double, 3> squares{};
  for (dataset part : parts) {
    fresh.scale_inputs(part.inputs, part.inputs);
    for (std::size_t i = 0; i < part.inputs.size(); ++i) {
      sums[i % 3] += part.inputs[i] / 307;
      squares[i % 3] += part.inputs[i] * part.inputs[i] / 307;
    }
  }
  for (const double mean : sums) CHECK(std::abs(mean) < 1e-3);
  CHECK(std::abs(squares[0] - 1) < 1e-3);
  CHECK(std::abs(squares[1] - 1) < 1e-3);
  CHECK(fresh.input_scales[2] == 1);

  std::array images{ramps(300)};
  images[0].same_units = true;
  const auto scales = model::untrained(rt, images, {}, 1).input_scales;
  CHECK(scales[0] == scales[1]);
  CHECK_THROWS_WITH(model::untrained(rt, std::array{ramps(0)}, {}, 1),
                    "there are no rows to train on");
}

TEST_CASE("scores are those worked out by hand, and count every row once") {
  runtime rt({.workers = 2});
  dataset data{.features = 1, .outputs = 2};
  for (std::size_t row = 0; row < 1001; ++row) {
    data.inputs.push_back(std::log(3.0F));
    data.labels.push_back(row < 1000 ? 1 : 0);
  }
  model line{.shape = {.inputs = 1, .hidden = {}, .outputs = 2},
             .parameters = {0, 1, 0, 0},
             .input_offsets = {0},
             .input_scales = {1}};
  const score classes = evaluate(rt, line, data);
  CHECK(classes.accuracy == 1000.0 / 1001);
  CHECK(std::abs(classes.loss + (1000 * std::log(0.75) + std::log(0.25)) / 1001) < 1e-6);

  line.task = task::regression;
  line.target_offsets = {10, 20};
  line.target_scales = {0.5F, 0.5F};
  CHECK_THROWS_WITH(evaluate(rt, line, data),
                    "the model predicts quantities, and the data's answers are classes");
  const score numbers =
      evaluate(rt, line, {.features = 1, .inputs = {1}, .targets = {14, 18}, .outputs = 2});
  CHECK(numbers.rmse == 4);
  CHECK(numbers.loss == 4);
}

TEST_CASE("a new model and its score have the same bits on any workers") {
  const std::array data{ramps(3000)};
  runtime one({.workers = 1});
  runtime three({.workers = 3});
  const model fresh = model::untrained(one, data, {8}, 5);
  CHECK(fresh.hash() == model::untrained(three, data, {8}, 5).hash());
  CHECK(fresh.hash() != model::untrained(one, data, {8}, 6).hash());
  CHECK(evaluate(one, fresh, data[0]).loss == evaluate(three, fresh, data[0]).loss);
}

}  // namespace
}  // namespace lockstep::train
