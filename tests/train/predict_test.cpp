#include <array>
#include <cmath>
#include <sstream>

#include <lockstep/runtime.hpp>
#include <lockstep/train/predict.hpp>

#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::train {
namespace {

/// Its logits are 0 and `slope` times the one feature.
model logistic(float slope) {
  return {.shape = {.inputs = 1, .hidden = {}, .outputs = 2},
          .parameters = {0, slope, 0, 0},
          .input_offsets = {0},
          .input_scales = {1},
          .feature_names = {"x"},
          .classes = {"no", "yes"}};
}

TEST_CASE("an ensemble gives every row its members' mean, with the same bits on any workers") {
  const std::array members{logistic(1), logistic(-0.5F), logistic(3)};
  dataset data{.features = 1, .outputs = 2};
  for (int row = 0; row < 4321; ++row) {
    data.inputs.push_back(std::sin(static_cast<float>(row) + 0.5F));
    data.labels.push_back((data.inputs.back() > 0) == (row > 0) ? 1 : 0);
  }
  runtime one({.workers = 1});
  runtime three({.workers = 3});
  const predictions made = predict(one, members, data);
  CHECK(made.values == predict(three, members, data).values);
  CHECK(made.score.value().accuracy == 4320.0 / 4321);
  double worst = 0;
  for (std::size_t row = 0; row < data.rows(); ++row) {
    double mean = 0;
    for (const double slope : {1.0, -0.5, 3.0})
      mean += 1 / (1 + std::exp(-slope * data.inputs[row])) / 3;
    worst = std::max(worst, std::abs(made.row(row)[1] - mean));
  }
  CHECK(worst < 1e-6);
  CHECK(predict(one, members, {.features = 1}).values.empty());
}

TEST_CASE("members that do not fit together are refused by name") {
  std::array members{logistic(1), logistic(2)};
  const std::array<std::string, 2> names{"a", "b"};
  members[1].classes[1] = "maybe";
  CHECK_THROWS_WITH(check_ensemble(members, names),
                    "b cannot join a in an ensemble: it has the class 'maybe' in place of 'yes'");
  runtime rt({.workers = 1});
  CHECK_THROWS_WITH(predict(rt, std::span(members).first(1), {.features = 2, .inputs = {1, 2}}),
                    "the model has 1 features, and the data has 2");
}

TEST_CASE("a model's file keeps all of it, and damage is noticed") {
  const test::scratch_folder folder;
  const auto file = folder.path() / "model";
  model saved = logistic(2);
  saved.task = task::regression;
  saved.classes = {};
  saved.answer_names = {"a \"b\"", "é"};
  saved.target_offsets = {10, 20};
  saved.target_scales = {1, 0.5F};
  saved.save(file);
  const model loaded = model::load(file);
  CHECK(loaded.hash() == saved.hash());
  CHECK(loaded.answer_names == saved.answer_names);
  runtime rt({.workers = 1});
  CHECK(predict(rt, {&loaded, 1}, {.features = 1, .inputs = {3}}).values ==
        std::vector<float>{10, 32});

  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  const auto changed = [&](const std::string& from, const std::string& to) {
    std::string text = bytes.str();
    return folder.write("changed", text.replace(text.rfind(from), from.size(), to));
  };
  CHECK_THROWS_WITH(model::load(changed("?", "@")), test::says("checksum does not match"));
  CHECK_THROWS_WITH(model::load(changed("é", "è")), test::says("checksum does not match"));
  CHECK_THROWS_WITH(model::load(changed(R"("version":"1")", R"("version":"2")")),
                    test::says("use a newer one"));
  saved.parameters[0] = std::nanf("");
  CHECK_THROWS_WITH(saved.save(file), test::says("NaN"));
  CHECK(model::load(file).hash() == loaded.hash());
}

TEST_CASE("a model of version 1 still loads and predicts") {
  const model old = model::load(LOCKSTEP_STORED_FILES "/version1.safetensors");
  CHECK(old.classes == std::vector<std::string>{"high", "low"});
  CHECK(old.feature_names == std::vector<std::string>{"a", "b"});
  CHECK(old.shape.hidden == std::vector<std::size_t>{3});
  runtime rt({.workers = 1});
  const predictions made = predict(rt, {&old, 1}, {.features = 2, .inputs = {9, 1, 1, 9}});
  CHECK(made.row(0)[0] > 0.9F);
  CHECK(made.row(1)[1] > 0.9F);
}

}  // namespace
}  // namespace lockstep::train
